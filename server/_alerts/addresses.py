"""Reads the operator's destinations, with no network call. No message repeats one: they hold secrets."""

import base64
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, unquote, urlsplit

from longwatch.engine import InputError
from longwatch.server._alerts.destination import silence_libraries

if TYPE_CHECKING:
    from apprise import NotifyBase


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    is_secure: bool
    prefix: str  # of this server's topics
    username: str | None = field(repr=False)
    password: str | None = field(repr=False)


def check_destination(kind: str, url: str) -> None:
    """`kind` is notify, mqtt, webhook or webhook_secret. A refusal reads on from the setting's name."""
    readers = {"notify": read_service, "mqtt": read_broker, "webhook": read_webhook}
    (readers | {"webhook_secret": read_secret})[kind](url)


def read_service(url: str) -> "NotifyBase":
    import apprise  # which takes a third of a second

    silence_libraries()
    if not (match := re.match(r"([a-zA-Z0-9]{1,32})://", url)):
        raise InputError("must be an Apprise URL, such as ntfy://HOST/TOPIC")
    asset = apprise.AppriseAsset(
        app_id="Longwatch",
        app_desc="Longwatch",
        image_url_mask="",  # or each message has the phone fetch an icon from GitHub
        image_url_logo="",
        image_path_mask=False,
        http_redirects=False,
        async_mode=False,  # this and the next keep it on the caller's thread
        service_timeout=0,
    )
    if (service := apprise.Apprise.instantiate(url, asset)) is not None:
        return service
    scheme, known = match[1].lower(), apprise.plugins.N_MGR
    if scheme in ("http", "https"):
        raise InputError("is no service that Apprise knows. A plain web address goes in a stream's webhooks")
    if scheme not in known:
        raise InputError(f"starts with {scheme}://, which is no service that Apprise knows")
    plugin = known[scheme]
    if not plugin.enabled:
        raise InputError(f"needs a package that Apprise's {plugin.service_name} support lacks here")
    raise InputError(f"is not a complete {plugin.service_name} URL. See {plugin.setup_url}")


def read_broker(url: str) -> Broker:
    parts = _split(url, ("mqtt", "mqtts"), "mqtt[s]://[USER:PASSWORD@]HOST[:PORT][/PREFIX]")
    if parts.query or parts.fragment:
        raise InputError("can't have a ? or a #. In a password, write them as %3F and %23")
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", prefix := parts.path.strip("/") or "longwatch"):
        raise InputError("has a topic prefix that isn't 1 to 64 letters, digits, dashes and underscores")
    is_secure = parts.scheme == "mqtts"
    username, password = (each and unquote(each) for each in (parts.username, parts.password))
    port = parts.port or (8883 if is_secure else 1883)
    return Broker(str(parts.hostname), port, is_secure, prefix, username, password)


def read_webhook(url: str) -> SplitResult:
    return _split(url, ("http", "https"), "an http:// or https:// address")


def read_secret(secret: str) -> bytes:
    text = secret.removeprefix("whsec_")
    try:
        if key := base64.b64decode(text + "=" * (-len(text) % 4), validate=True):
            return key
    except ValueError:
        pass
    raise InputError('must be whsec_ and then base64. Make one with: echo "whsec_$(openssl rand -base64 32)"')


def _split(url: str, schemes: tuple[str, ...], form: str) -> SplitResult:
    if not url.isprintable() or " " in url:
        raise InputError("has a space or a control character in it")
    if url.partition("://")[0].lower() not in schemes:
        raise InputError(f"must be {form}")
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.hostname.encode("idna") and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise InputError("has no valid host and port. In a password, write / ? # as %2F %3F %23")
