"""What a stream holds: keys and values, their positions, and the moments that they came from."""

from longwatch.engine._memory.buffers import NO_ORIGIN, Cursor, Memory
from longwatch.engine._memory.encodings import ENCODINGS
from longwatch.engine._memory.moments import Record, make_jpeg, make_thumbnail
from longwatch.engine._memory.plan import Plan
from longwatch.engine._memory.policy import MemoryView, Policy, Selection
from longwatch.engine._memory.present import Present
from longwatch.engine._memory.state import StreamState
