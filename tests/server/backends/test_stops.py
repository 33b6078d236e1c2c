import itertools
import random

import openai

from longwatch.server._backends.stops import StopFilter
from support.cards import noise
from support.serving import state_server


def test_a_stop_is_found_wherever_the_pieces_part_and_only_doubtful_text_waits():
    rng = random.Random(0)
    for _ in range(2000):
        text, stop = ("".join(rng.choices("ab\n", k=rng.randint(1, longest))) for longest in (12, 4))
        cuts = [0, *sorted(rng.choices(range(len(text)), k=4)), len(text)]
        stops, sent = StopFilter([stop, "never"]), ""
        for start, end in itertools.pairwise(cuts):
            sent += "" if stops.has_stopped else stops.take(text[start:end])
            assert stop.startswith(stops.held)
        assert (sent + stops.held, stops.has_stopped) == (text.partition(stop)[0], stop in text)


def test_a_stop_ends_the_text_and_the_models_work(tiny_model):
    with (
        state_server(tiny_model, None) as server,
        openai.OpenAI(base_url=f"{server.url}/v1", api_key="unused", max_retries=0) as client,
    ):

        def chat(**fields):
            messages = [{"role": "user", "content": "What was there?"}]
            return client.chat.completions.create(model="door", messages=messages, **fields)

        def streamed(**fields):
            choices = [chunk.choices[0] for chunk in chat(stream=True, **fields)]
            return list(filter(None, (each.delta.content for each in choices))), choices[-1].finish_reason

        server.post_frame("door", noise(0))
        pieces, _ = streamed(max_tokens=6)
        whole, stop = "".join(pieces), pieces[2][-1] + pieces[3][0]
        expected = whole.partition(stop)[0]
        reply = chat(stop=stop, max_tokens=-1)
        assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == (expected, "stop")
        assert reply.usage.completion_tokens < 1000 and server.metric("questions_waiting") == 0
        sent, reason = streamed(stop=["never said", stop], max_tokens=6)
        assert ("".join(sent), reason) == (expected, "stop")
        sent, reason = streamed(stop=f"{pieces[-1]} and more", max_tokens=6)
        assert ("".join(sent), reason) == (whole, "length")
