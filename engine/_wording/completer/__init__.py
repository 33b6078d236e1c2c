"""A learned writer of the whole question that a fragment in a chat stands for."""

from longwatch.engine._wording.completer.network import complete
