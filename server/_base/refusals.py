"""Requests that the server turns down, and how each reads over HTTP."""

import contextlib
from collections.abc import Iterator

from starlette.responses import JSONResponse

from longwatch.engine import CapacityError, ClosedError, InputError, LongwatchError, NoFramesError

RETRY_SECONDS = 2


class RefusalError(LongwatchError):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code

    @classmethod
    def of(cls, error: Exception) -> "RefusalError":
        match error:
            case RefusalError():
                return error
            case NoFramesError():
                return cls(409, "no_frames", str(error))
            case InputError():
                return cls(400, "bad_input", str(error))
            case CapacityError():
                return cls(503, "full", str(error))
            case MemoryError():
                return cls(503, "full", "The server is out of memory. Try again shortly.")
            case ClosedError():
                return cls(410, "stream_closed", "The stream was closed before the request finished.")
        return cls(500, "internal_error", "The server failed. Its log has the cause.")

    def body(self) -> dict[str, object]:
        """OpenAI's error format, which every route uses."""
        kind = "invalid_request_error" if self.status < 500 else "server_error"
        return {"error": {"message": str(self), "type": kind, "param": None, "code": self.code}}

    def response(self) -> JSONResponse:
        headers = {}
        if self.status in (429, 503):
            headers["Retry-After"] = str(RETRY_SECONDS)
        if self.status == 401:
            headers["WWW-Authenticate"] = "Bearer"
        return JSONResponse(self.body(), self.status, headers)


class StoppingError(RefusalError):
    def __init__(self) -> None:
        super().__init__(503, "stopping", "The server is stopping. Try again once it is back.")


class WorkerLostError(RefusalError):
    """The process that held the stream has died, or none is alive to take it."""

    def __init__(self, message: str) -> None:
        super().__init__(503, "worker_lost", message)


class Places:
    """A bound on work in progress that refuses at once, where a semaphore would queue."""

    def __init__(self, limit: int, what: str) -> None:
        self._limit = limit
        self._what = what
        self.taken = 0

    @contextlib.contextmanager
    def take(self) -> Iterator[None]:
        if self.taken >= self._limit:
            raise RefusalError(429, "busy", f"{self._limit} {self._what} are in progress. Try again shortly.")
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1
