"""Requests to a server that the user named, with every failure as one line."""

import asyncio
import contextlib
import ipaddress
import ssl
from collections.abc import Iterator

import httpx

from longwatch.engine._base import InputError, LongwatchError

_REQUEST_SECONDS = 30
_MAX_REASON_LENGTH = 200
_MAX_REPLY_BYTES = 16 * 1024 * 1024


class UnavailableError(InputError):
    """The server can't be reached or is busy: a wrong address, or else a passing fault."""


def is_loopback(host: str) -> bool:
    """Whether `host` names this machine only. No name is looked up."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower().rstrip(".") == "localhost"


def check_url(url: str) -> httpx.URL:
    with contextlib.suppress(httpx.InvalidURL):
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 2**16:
            return address
    raise InputError(f"{url!r} is not a URL: it needs http:// or https://, a host and a valid port")


def open_client(address: httpx.URL, token: str | None) -> httpx.AsyncClient:
    if token and not (token.isascii() and token.isprintable() and token == token.strip()):
        raise InputError("the token must be printable ASCII, with no space at either end")
    return httpx.AsyncClient(
        headers={"Authorization": f"Bearer {token}"} if token else None,
        timeout=_REQUEST_SECONDS,
        trust_env=not is_loopback(address.host),  # a proxy can't reach this machine's loopback
        verify=_trusted(address),
    )


def _trusted(address: httpx.URL) -> ssl.SSLContext:
    """Left to itself, httpx would ignore SSL_CERT_FILE wherever it ignores the proxy."""
    try:
        return httpx.create_ssl_context(trust_env=address.scheme == "https")
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(f"SSL_CERT_FILE can't be used: {cause}") from None


async def get_bounded(client: httpx.AsyncClient, path: str) -> httpx.Response:
    """A mistaken URL may be a camera's, whose reply never ends."""
    body = bytearray()
    try:
        async with asyncio.timeout(_REQUEST_SECONDS), client.stream("GET", path) as reply:
            async for chunk in reply.aiter_bytes():
                body += chunk
                if len(body) > _MAX_REPLY_BYTES:
                    raise httpx.ReadError("its reply is too long")
    except TimeoutError:
        raise httpx.ReadTimeout(f"no whole reply came in {_REQUEST_SECONDS} s") from None
    headers = {"Content-Type": reply.headers.get("Content-Type", "")}
    return httpx.Response(reply.status_code, headers=headers, content=bytes(body), request=reply.request)


@contextlib.contextmanager
def raise_for_refusal(address: httpx.URL) -> Iterator[None]:
    address = address.copy_with(userinfo=b"")  # a proxy's password
    try:
        yield
    except httpx.HTTPStatusError as error:
        reply = error.response
        kind = InputError if reply.status_code < httpx.codes.INTERNAL_SERVER_ERROR else LongwatchError
        kind = UnavailableError if reply.status_code == httpx.codes.TOO_MANY_REQUESTS else kind
        hint = " (give its token with --token)" if reply.status_code == httpx.codes.UNAUTHORIZED else ""
        raise kind(f"{address} answered {reply.status_code}: {_reason(reply)}{hint}") from None
    except httpx.HTTPError as error:
        cause = str(error) or type(error).__name__
        hint = " (to trust it, name its file in SSL_CERT_FILE)" if "signed certificate" in cause else ""
        raise UnavailableError(f"can't reach {address}: {cause}{hint}") from None


def _reason(reply: httpx.Response) -> str:
    reason = reply.text if reply.headers.get("Content-Type", "").startswith("text/plain") else ""
    with contextlib.suppress(ValueError, KeyError, TypeError):
        body = reply.json()
        reason = str(body["error"]["message"] if "error" in body else body["detail"])
    return reason[:_MAX_REASON_LENGTH] or reply.reason_phrase
