"""The one page that needs no token: it trades the token for a cookie. And the way out."""

from string import Template
from urllib.parse import parse_qs, urlencode

from fastapi import APIRouter, Request, Response
from starlette.responses import HTMLResponse, RedirectResponse

from longwatch.server._api import LOGIN, Token
from longwatch.server._page.files import FOLDER

COOKIE_SECONDS = 30 * 24 * 3600


def login_routes(token: Token) -> APIRouter:
    router = APIRouter()
    form = Template((FOLDER / "login.html").read_text(encoding="utf-8"))
    logo = (FOLDER / "logo.svg").read_text(encoding="utf-8")

    @router.get(LOGIN)
    async def show_form() -> Response:
        return HTMLResponse(form.substitute(logo=logo, problem=""))

    @router.post(LOGIN)
    async def sign_in(request: Request, stream: str = "") -> Response:
        fields = parse_qs((await request.body()).decode(errors="replace"))
        if not token.matches(fields.get("token", [""])[0]):
            page = form.substitute(logo=logo, problem="That is not this server's token.")
            return HTMLResponse(page, 401, {"WWW-Authenticate": "Bearer"})
        response = RedirectResponse(f"/?{urlencode({'stream': stream})}" if stream else "/", 303)
        response.set_cookie(
            token.cookie_name(request),
            token.cookie_value,
            max_age=COOKIE_SECONDS,
            httponly=True,
            samesite="lax",
            secure=request.url.scheme == "https",
        )
        return response

    @router.post("/page/logout")
    async def sign_out(request: Request) -> Response:
        response = Response(status_code=204)
        response.delete_cookie(token.cookie_name(request), httponly=True)
        return response

    return router
