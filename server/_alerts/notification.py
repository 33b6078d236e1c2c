"""Phones, chat and e-mail, through Apprise."""

import re

from longwatch.server._alerts.addresses import read_service
from longwatch.server._alerts.destination import DeliveryError, Destination
from longwatch.server._alerts.record import Record
from longwatch.server._alerts.waiting import on_own_thread

# Apprise sends these plain text as it is, and they read it as Markdown.
ALWAYS_MARKDOWN = ("Discord", "Fluxer", "Guilded", "Mattermost", "Stoat", "Zulip")


class Notification(Destination):
    kind = "notify"

    def __init__(self, number: int, url: str) -> None:
        self._service = read_service(url)
        super().__init__(f"notify {number} ({self._service.service_name})", url)

    async def send(self, record: Record, picture: bytes | None) -> None:
        try:
            await on_own_thread(lambda: self._notify(record, picture))
        except DeliveryError as error:
            if not (error.is_refusal and picture):
                raise
            await on_own_thread(lambda: self._notify(record, None))  # as for an ntfy with attachments off

    def _notify(self, record: Record, picture: bytes | None) -> None:
        import apprise
        from apprise.attachment.memory import AttachMemory

        when = f"{record.happened_at.astimezone():%Y-%m-%d %H:%M:%S %Z}"
        words = dict.fromkeys(filter(None, (record.condition, record.description)))  # they can be the same
        name = f"{record.stream}-{record.id}.jpg"
        attachment = picture and AttachMemory(picture, name, "image/jpeg")  # type: ignore[no-untyped-call]
        result = apprise.Apprise(self._service).notify(
            # Users' words stay out of the title, which Apprise doesn't escape, and which can be a header.
            title=f"Longwatch: {record.stream}",
            body="\n".join([*map(self._as_text, words), when]),
            body_format=apprise.NotifyFormat.TEXT,  # so it is escaped for a service that reads markup
            attach=attachment or None,
        )
        if not result:
            raise _failure(" ".join(entry.message for entry in result.logs()))

    def _as_text(self, words: str) -> str:
        """Does what Apprise's own escaping leaves undone."""
        words = " ".join(words.split())
        is_unescaped = self._service.service_name in ALWAYS_MARKDOWN
        if is_unescaped or self._service.resolve_format("markdown") == "markdown":
            words = words.replace("@", "@\N{ZERO WIDTH SPACE}")  # so that nobody is mentioned
        return "`{}`".format(words.replace("`", "'")) if is_unescaped else words


def _failure(log: str) -> DeliveryError:
    """Apprise gives the cause only in its log, next to secrets."""
    if status := re.search(r"error=([0-9]{3})\b", log):
        return DeliveryError.of_status(int(status[1]))
    if "connection error" in log.lower():
        return DeliveryError("it can't be reached, or didn't answer in time")
    return DeliveryError("Apprise could not send it. `apprise -vv -b test URL` tells why")
