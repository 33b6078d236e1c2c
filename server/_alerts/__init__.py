"""What becomes of an alert once a watch has raised it: it is kept, and delivered."""

from longwatch.server._alerts.addresses import check_destination
from longwatch.server._alerts.alerts import Alerts
from longwatch.server._alerts.choice import read_destinations
from longwatch.server._alerts.destination import Destination
from longwatch.server._alerts.log import AlertLog
from longwatch.server._alerts.topics import StreamView
