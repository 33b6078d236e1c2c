"""A stream as a file. docs/state.md describes the format, which every later release must read."""

from longwatch.engine._snapshots.amended import AmendedSnapshot
from longwatch.engine._snapshots.entries import KV_TENSORS, changes_since, digest_of, digests_of
from longwatch.engine._snapshots.file import Snapshot, StateDict, with_checksum
from longwatch.engine._snapshots.restoring import blaming_the_snapshot, config_for, provenance
from longwatch.engine._snapshots.saving import Saving
