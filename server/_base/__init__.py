"""What every other folder needs: limits, names, refusals and small helpers."""

from longwatch.server._base import limits
from longwatch.server._base.log_limit import LogLimit
from longwatch.server._base.names import check_stream_name, is_stream_name
from longwatch.server._base.refusals import Places, RefusalError, StoppingError, WorkerLostError
