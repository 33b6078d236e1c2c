"""What stays when memory is over budget. Policy `none` never evicts, so it has no class."""

from longwatch.engine._policies.base import Policy
from longwatch.engine._policies.episodic import Episodic
from longwatch.engine._policies.hermes import Hermes
from longwatch.engine._policies.window import Window

POLICIES: dict[str, type[Policy]] = {"episodic": Episodic, "hermes": Hermes, "window": Window}
