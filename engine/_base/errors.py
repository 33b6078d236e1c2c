"""Errors whose message is meant for the user, as one line that names the cause."""


class LongwatchError(Exception):
    """The base of every error that Longwatch raises on purpose."""


class InputError(LongwatchError, ValueError):
    """An option, file, frame or question was refused. Nothing was changed."""


class NoFramesError(InputError):
    """A question came before the stream's first frame."""


class SnapshotError(InputError):
    """This engine can never open the snapshot: it is damaged, of a later version, or from another model."""


class CapacityError(LongwatchError):
    """A queue, the model's positions or the device's memory is full."""


class ClosedError(LongwatchError):
    """The stream or its engine has been closed."""
