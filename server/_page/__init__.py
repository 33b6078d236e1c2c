"""The page, and the routes that only it uses. Importing this loads Gradio, which takes seconds."""

from longwatch.server._page.layout import mount_page
