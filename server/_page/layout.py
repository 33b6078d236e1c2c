"""The page's layout. The chat is Gradio's; the other cards are HTML files and their scripts."""

import contextlib
import re
import sys
from collections.abc import AsyncIterator
from typing import Any

import gradio as gr
from fastapi import FastAPI

from longwatch.server._api import Token
from longwatch.server._options import ServerOptions
from longwatch.server._page.conversation import Conversation
from longwatch.server._page.gradio_gate import GradioGate
from longwatch.server._page.login import login_routes
from longwatch.server._page.routes import FOLDER, page_routes
from longwatch.server._page.uploads import upload_routes
from longwatch.server._streams import Hub

EXAMPLES = (
    "What is happening right now?",
    "What happened so far?",
    "Did anyone come by?",
    "When did someone last appear?",
)
PLACEHOLDER = "<strong>Ask about the video</strong><br>About what is in view now, or what happened earlier."
# The script in the browser knows the stream, so it fills in the first two inputs of each question.
WITH_STREAM = "(_, __, ...rest) => [window.longwatch.stream, window.longwatch.isSending, ...rest]"


def mount_page(app: FastAPI, hub: Hub, options: ServerOptions) -> None:
    """After all other routes, since Gradio's start at the root."""
    app.include_router(page_routes(hub, options.reachability))
    app.include_router(upload_routes(hub))
    if options.token is not None:
        app.include_router(login_routes(Token(options.token)))
    theme = gr.themes.Base(
        primary_hue="teal",
        neutral_hue="slate",
        radius_size="lg",
        font=["system-ui", "-apple-system", "Segoe UI", "sans-serif"],
        font_mono=["ui-monospace", "monospace"],
    ).set(body_background_fill="*neutral_100", body_background_fill_dark="*neutral_950")
    gr.mount_gradio_app(
        app,
        _layout(hub),
        "/",
        theme=theme,
        css=_read("page.css") + _read("panels.css"),
        favicon_path=str(FOLDER / "logo.svg"),
        footer_links=[],
        run_history=False,
        show_error=False,
        ssr_mode=False,
        enable_monitoring=False,
        pwa=False,
        mcp_server=False,
    )
    app.router.routes.append(GradioGate(app.router.routes.pop()))


def _read(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def _static_html(markup: str, script: str | None = None, **options: Any) -> None:
    markup = re.sub(r"<!-- (\S+\.svg) -->", lambda match: _read(match[1]), markup)
    gr.HTML(html_template=markup, js_on_load=script, apply_default_css=False, **options)


def _layout(hub: Hub) -> gr.Blocks:
    page = gr.Blocks(title="Longwatch", analytics_enabled=False, fill_width=True)
    with page:
        _static_html(_read("header.html"), elem_id="lw-header")
        with gr.Row(elem_id="lw-main"):
            with gr.Column(scale=3, min_width=480):
                _static_html(_read("page.html"), "import('/page/files/page.js')", elem_id="lw-watch")
            with gr.Column(scale=2, min_width=320, elem_id="lw-chat"):
                _chat(hub)
        with gr.Row(elem_id="lw-panels"):
            with gr.Column(scale=3, min_width=480):
                _static_html(_read("memory.html"))
            with gr.Column(scale=2, min_width=320):
                _static_html(_read("watches.html"))
    page.queue(max_size=64, default_concurrency_limit=None)
    # Gradio has no option for these. Left alone, it polls 1,000 times a second while idle, taking the
    # interpreter from the model, and tabulates all past calls with pandas after each one.
    page._queue.sleep_when_free = 0.025
    page._queue.progress_update_sleep_when_free = 1
    page._queue.ANAYLTICS_CACHE_FREQUENCY = sys.maxsize
    return page


def _chat(hub: Hub) -> None:
    log = gr.Chatbot(
        elem_id="lw-log",
        label="Answers",
        show_label=False,
        height=None,
        placeholder=PLACEHOLDER,
        buttons=[],
        render_markdown=False,
        latex_delimiters=[],
        allow_tags=False,
        feedback_options=None,
    )
    with gr.Row(elem_id="lw-examples"):
        examples = [gr.Button(text, size="sm", scale=0, min_width=0) for text in EXAMPLES]
    box = gr.Textbox(
        elem_id="lw-question",
        label="Question",
        show_label=False,
        placeholder="Ask about the video",
        max_lines=4,
        submit_btn=True,
    )
    stream, is_sending = gr.Textbox(visible="hidden"), gr.Checkbox(visible="hidden")
    state = gr.State(Conversation())

    def controls(is_busy: bool, **more: Any) -> Any:
        return gr.update(submit_btn=not is_busy, stop_btn=is_busy, **more)

    async def ask(name: str, sending: bool, text: str, chat: Conversation) -> AsyncIterator[tuple[Any, Any]]:
        if not (text or "").strip():
            yield gr.skip(), gr.skip()
            return
        box_change = controls(is_busy=True, value="")
        async with contextlib.aclosing(chat.ask(hub, name, text.strip(), sending)) as changes:
            async for _ in changes:
                yield chat.messages(), box_change
                box_change = gr.skip()  # the visitor may be typing the next question
        yield chat.messages(), controls(is_busy=any(turn.is_open for turn in chat.turns))

    async def stop(chat: Conversation) -> tuple[Any, Any]:
        chat.stop()
        return chat.messages(), controls(is_busy=False)

    async def clear(chat: Conversation) -> tuple[Any, Any]:
        chat.stop()
        chat.turns.clear()
        return [], controls(is_busy=False)

    quiet: dict[str, Any] = {"outputs": [log, box], "show_progress": "hidden", "api_visibility": "private"}
    for listen, text in ((box.submit, box), *((example.click, example) for example in examples)):
        listen(ask, [stream, is_sending, text, state], js=WITH_STREAM, trigger_mode="multiple", **quiet)
    box.stop(stop, [state], **quiet)
    log.clear(clear, [state], **quiet)
