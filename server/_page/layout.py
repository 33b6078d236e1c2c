"""The page's layout and theme, in Gradio. Each card is an HTML file, which the scripts bring to life.

No card has a Python listener: Gradio reloads a page whose listeners lose the server, which ends its camera.
"""

import re
from typing import Any

import gradio as gr
from fastapi import FastAPI

from longwatch.server._api import Token
from longwatch.server._options import ServerOptions
from longwatch.server._page.chats import chat_routes
from longwatch.server._page.files import FOLDER, file_routes
from longwatch.server._page.gradio_gate import GradioGate
from longwatch.server._page.login import login_routes
from longwatch.server._page.pictures import picture_routes
from longwatch.server._page.status import status_routes
from longwatch.server._page.uploads import upload_routes
from longwatch.server._streams import Hub

STYLES = ("page", "video", "chat", "journal", "watches", "dialogs")


def mount_page(app: FastAPI, hub: Hub, options: ServerOptions) -> None:
    """After all other routes, since Gradio's start at the root."""
    app.include_router(file_routes())
    app.include_router(status_routes(hub, options))
    for routes in (chat_routes, picture_routes, upload_routes):
        app.include_router(routes(hub))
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
        _layout(),
        "/",
        theme=theme,
        css="".join(_read(f"styles/{name}.css") for name in STYLES),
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


def _card(name: str, script: str | None = None, **options: Any) -> None:
    markup = re.sub(
        r"<!-- (\S+\.(?:svg|html)) -->", lambda match: _read(match[1]), _read(f"cards/{name}.html")
    )
    gr.HTML(html_template=markup, js_on_load=script, apply_default_css=False, elem_classes="lw", **options)


def _layout() -> gr.Blocks:
    page = gr.Blocks(title="Longwatch", analytics_enabled=False, fill_width=True)
    with page:
        _card("header", "import('/page/files/page.js')", elem_id="lw-top")
        with gr.Row(elem_id="lw-main"):
            for name in ("video", "chat", "strip"):
                _card(name, elem_id=f"lw-{name}-card")
        with gr.Row(elem_id="lw-panels"):
            for name in ("journal", "watches"):
                _card(name, elem_id=f"lw-{name}-card")
        _card("dialogs", elem_id="lw-dialogs")
    # Gradio has no option for these. Left alone, its idle queue polls 1,000 times a second, taking the
    # interpreter from the model.
    page._queue.sleep_when_free = page._queue.progress_update_sleep_when_free = 1
    return page
