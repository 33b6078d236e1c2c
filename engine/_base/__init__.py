"""The options, errors and plain data that every folder and package shares. Nothing here needs torch."""

from longwatch.engine._base.changes import Changes, ChangesFile, Digests
from longwatch.engine._base.errors import (
    CapacityError,
    ClosedError,
    InputError,
    LongwatchError,
    NoFramesError,
    SnapshotError,
)
from longwatch.engine._base.files import PARTIAL_SUFFIX, sync_folder, write_atomically
from longwatch.engine._base.garbage import without_full_collections
from longwatch.engine._base.nouns import PAIRS, capitalised, plural, singular, with_article
from longwatch.engine._base.options import (
    DEFAULT_BUDGET,
    DEFAULT_ENCODING,
    DEFAULT_JOURNAL_MB,
    DEFAULT_MODEL,
    DEFAULT_POLICY,
    ENCODINGS,
    MEMORY_OPTIONS,
    POLICIES,
    PRECISIONS,
    SCOPES,
    SEGMENT_FRAMES,
    EngineConfig,
    check_choice,
    check_count,
    checked_period,
    names_module,
)
from longwatch.engine._base.steps import Condition, Result, Steps, finish, in_one_step
from longwatch.engine._base.types import (
    Alert,
    Answer,
    EngineStats,
    Event,
    Evidence,
    Exchange,
    FinishReason,
    Frame,
    GpuMemory,
    JournalStats,
    Moment,
    Pixels,
    Scope,
    Sighting,
    Watch,
    WatchProgress,
    Zone,
)
from longwatch.engine._base.watch_settings import (
    DEFAULT_COOLDOWN,
    DEFAULT_DEBOUNCE,
    DEFAULT_THRESHOLD,
    MAX_WATCHES,
    checked_watch,
)
