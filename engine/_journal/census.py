"""A search for all who fit a description, and not just for the one who fits it best."""

from longwatch.engine._journal.search import PATIENCE, Search

MANY_VISITS = 6


class Census(Search):
    @property
    def _patience(self) -> int:
        return 2 * PATIENCE if self._is_described else super()._patience

    def _probes(self, stay: range) -> list[int]:
        """Each takes a second, which among many visits adds up."""
        return super()._probes(stay) if len(self._found) < MANY_VISITS else [stay[len(stay) // 2]]

    def _rule_out_worse_matches(self, found: range, is_lone: bool) -> None:
        if not is_lone:  # among others, the check is too unsure
            super()._rule_out_worse_matches(found, is_lone)
