"""Who may make a request: the token, and the checks that keep other sites in the user's browser out."""

import hashlib
import hmac
import ipaddress
import socket
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from longwatch.server._base import RefusalError
from longwatch.server._options import ServerOptions

PROBES = ("/healthz", "/readyz")
LOGIN = "/login"
ALWAYS = {"X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"}
# No credentials are allowed with these, so another site gains nothing unless it holds the token.
CORS = {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "Location, Link, Retry-After"}


class Token:
    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()
        # Derived, so that a cookie can't be used as the token. Cookies ignore ports, hence the unique name.
        self.cookie_value = hmac.new(self._secret, b"longwatch cookie 1", hashlib.sha256).hexdigest()

    @staticmethod
    def cookie_name(request: HTTPConnection) -> str:
        return f"longwatch-{request.scope['server'][1]}"

    def matches(self, text: str) -> bool:
        return hmac.compare_digest(text.strip().encode(errors="replace"), self._secret)

    def is_bearer_of(self, request: HTTPConnection) -> bool:
        scheme, _, text = request.headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self.matches(text)

    def is_cookie_of(self, request: HTTPConnection) -> bool:
        text = request.cookies.get(self.cookie_name(request), "")
        return hmac.compare_digest(text.encode(errors="replace"), self.cookie_value.encode())


class AccessGuard:
    """Wraps the whole application, Gradio included, so a new route is guarded without asking."""

    def __init__(self, app: ASGIApp, options: ServerOptions) -> None:
        self._app = app
        self._token = None if options.token is None else Token(options.token)
        self._proxy_names = {name.lower() for name in options.allowed_hosts}
        self._host_names = {
            "localhost",
            options.host.lower(),
            socket.gethostname().lower(),
        } | self._proxy_names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":  # start-up and shut-down; uvicorn's WebSocket support is off
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        has_bearer = self._token is not None and self._token.is_bearer_of(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(ALWAYS | CORS if has_bearer else ALWAYS)
            await send(message)

        handler: ASGIApp = self._app
        if scope["method"] == "OPTIONS":
            handler = self._preflight(request)
        elif not has_bearer and scope["path"] not in PROBES:
            handler = self._refusal(request) or self._app
        return await handler(scope, receive, send_with_headers)

    def _preflight(self, request: HTTPConnection) -> Response:
        headers = {"Accept-Post": "application/sdp"} if request.scope["path"].startswith("/whip/") else {}
        if self._token is not None:
            asked_for = request.headers.get("access-control-request-headers", "authorization, content-type")
            headers |= CORS | {
                "Access-Control-Allow-Methods": "GET, POST, DELETE",
                "Access-Control-Allow-Headers": asked_for,
            }
        return Response(headers=headers)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        path = request.scope["path"]
        if self._token is None and not self._is_our_name(request.headers.get("host", "")):
            message = "The server doesn't know this host name. Add it with --allow-host, or set a --token."
            return RefusalError(403, "unknown_host", message).response()
        if self._token is not None and path != LOGIN and not self._token.is_cookie_of(request):
            if path == "/" and "text/html" in request.headers.get("accept", ""):
                stream = request.query_params.get("stream")
                return RedirectResponse(f"{LOGIN}?{urlencode({'stream': stream})}" if stream else LOGIN, 303)
            message = "The token is missing or wrong. Send it as 'Authorization: Bearer TOKEN'."
            return RefusalError(401, "unauthorized", message).response()
        if self._is_from_another_site(request):
            message = "Another site's page can use this server only with its token."
            return RefusalError(403, "cross_site", message).response()
        return None

    def _is_our_name(self, host: str) -> bool:
        """Another site can point its own name at this machine, but it can't be served from a bare address."""
        name = _host_name(f"//{host}")
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return name in self._host_names
        return True

    def _is_from_another_site(self, request: HTTPConnection) -> bool:
        headers = request.headers
        if (origin := headers.get("origin")) is not None:
            is_ours = origin.partition("://")[2].lower() == headers.get("host", "").lower()
            return not is_ours and _host_name(origin) not in self._proxy_names
        # Browsers send no Origin for an <img> or a link. Only a link to the page is welcome.
        is_link = headers.get("sec-fetch-dest") == "document" and request.scope["path"] in ("/", LOGIN)
        return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link


def _host_name(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "").rstrip(".")
    except ValueError:
        return ""
