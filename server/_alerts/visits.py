"""The alerts whose visits are under way. A snapshot can predate one, so that its watch fires again."""

from collections.abc import Collection, Iterable, Sequence

from longwatch.engine import Alert, Watch
from longwatch.server._alerts.record import Record
from longwatch.server._alerts.store import AlertStore

VISITS_KEY = "visit"  # they are kept as a queue is, and so reach the disk with the alert


class Visits:
    def __init__(self, store: AlertStore) -> None:
        self._store = store
        self._records = store.queues[VISITS_KEY]
        self._in_doubt = set(self._records)  # from before the restart, so their watches may not know

    def is_repeat(self, stream: str, alert: Alert) -> bool:
        """True at most once for each visit that the restart cut into."""
        ids = {
            record.id
            for record in self._of(stream)
            if (record.watch_id, record.condition) == (alert.watch_id, alert.condition)
        }
        is_repeat = bool(ids & self._in_doubt)
        self._in_doubt -= ids
        return is_repeat

    def begin(self, record: Record) -> None:
        self.end([each for each in self._of(record.stream) if each.watch_id == record.watch_id])
        self._records[record.id] = record

    def follow(self, stream: str, watches: Sequence[Watch], yet_to_judge: Collection[int]) -> None:
        """After each frame. A watch that has yet to meet its `debounce` is not on, but its visit goes on."""
        on = {watch.id for watch in watches if watch.is_on}
        holding = {watch.id for watch in watches if (watch.probability or 0) >= watch.threshold}
        # Until its first look is over, a restored watch says only what the snapshot did.
        records = [record for record in self._of(stream) if record.watch_id not in yet_to_judge]
        self._in_doubt -= {record.id for record in self._of(stream) if record.watch_id in on}
        self.end(record for record in records if record.watch_id not in on | holding)

    def end(self, records: Iterable[Record]) -> None:
        for record in records:
            if self._records.pop(record.id, None):
                self._store.note_change()

    def _of(self, stream: str) -> list[Record]:
        return [record for record in self._records.values() if record.stream == stream]
