"""Replies that need no look. To such a message the model would tell of a video, and invent much."""

from longwatch.engine._answer.reply import Reply
from longwatch.engine._base import Steps
from longwatch.engine._journal import GAP_SECONDS
from longwatch.engine._wording import say_length

EXAMPLES = 'such as "What do you see?", "When did someone come?" or "What happened?"'
CAN_BE_WRONG = "I can be wrong, so check the pictures."
REPLIES = {
    "hello": f"Hello. Ask me about this video, with a question {EXAMPLES}",
    "thanks": "All right.",
    "remark": "All right. Ask me what you want to know about the video.",
    "help": (
        "I am Longwatch. I say what is in view, and when, for how long and how often a thing was, "
        f"for questions {EXAMPLES} I hear no sound, I know nobody by face, and I can be wrong."
    ),
    "setup": "I can only tell you about the video. Longwatch's documentation covers the rest.",
    "do": "I can't do that from here. I only answer questions about the video.",
    "alert": (
        "I won't alert you from this chat: I only answer when I am asked. "
        "For an alert, add a watch, on the page or through the API."
    ),
    "doubt": CAN_BE_WRONG,
    "sound": "I can't say: I don't hear sound.",
}


def talk(reply: Reply) -> Steps[None]:
    reply.refuse_forms()
    topic = reply.query.topic
    reply.draft.scope = "past" if topic == "span" else "now"
    reply.write(_span(reply) if topic == "span" else _state(reply) if topic == "working" else REPLIES[topic])
    yield None


def _span(reply: Reply) -> str:
    (first, last), say = reply.say.watched, reply.clock.say
    return f"I have {say_length(last - first)} of video, from {say(first)} to {say(last)}.{reply.caveats()}"


def _state(reply: Reply) -> str:
    """A frozen picture can't be told from a still scene, so both times are given."""
    newest, clock = reply.journal.keyframes[-1], reply.clock
    reply.cite([newest])
    told = f"My newest picture is from {clock.say(newest.end)}."
    if clock.started_at is not None:
        age = clock.now - newest.end
        told = (
            f"I have had no picture for {say_length(age)}. {told}"
            if age > GAP_SECONDS
            else f"Pictures are coming in. {told}"
        )
    if newest.light.is_blank:
        return f"{told} It shows nothing: it may be dark, or the lens covered."
    return f"{told} It last changed at {clock.say(newest.start)}."
