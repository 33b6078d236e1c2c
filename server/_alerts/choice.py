"""The destinations that the operator's options name. No request can add one."""

from longwatch.server._alerts.destination import Destination, silence_libraries
from longwatch.server._alerts.mqtt import Mqtt
from longwatch.server._alerts.notification import Notification
from longwatch.server._alerts.webhook import Webhook
from longwatch.server._options import ServerOptions


def read_destinations(options: ServerOptions) -> list[Destination]:
    """An address that is given twice counts once."""
    found: list[Destination] = [Notification(number, url) for number, url in enumerate(options.notify, 1)]
    for stream, settings in options.streams.items():
        for number, url in enumerate(settings.webhooks, 1):
            found.append(Webhook(number, url, stream, options.webhook_secret))
    if options.mqtt is not None:
        found.append(Mqtt(options.mqtt))
    if found:
        silence_libraries()
    return list({destination.key: destination for destination in found}.values())
