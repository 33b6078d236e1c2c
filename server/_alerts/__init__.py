"""What becomes of an alert once a watch has raised it."""

from longwatch.server._alerts.addresses import check_destination
from longwatch.server._alerts.log import AlertLog
