"""Somewhere that the operator sends alerts to, and how a try can fail."""

import abc
import hashlib
import http
import logging
import os
import socket
import ssl

from longwatch.server._alerts.record import Record

REFUSING_STATUSES = (400, 410, 413, 422)  # about the one alert, so trying for long would only block the rest
TALKATIVE_LIBRARIES = ("apprise", "httpcore", "httpx", "oauthlib", "requests_oauthlib", "urllib3")


class DeliveryError(Exception):
    """Its message is shown and logged, so it is in our own words: a library's may quote the address."""

    def __init__(self, cause: str, is_refusal: bool = False, retry_seconds: float = 0) -> None:
        super().__init__(cause)
        self.is_refusal = is_refusal
        self.retry_seconds = retry_seconds

    @classmethod
    def of_status(cls, status: int, retry_seconds: float = 0) -> "DeliveryError":
        phrase = next((f" {each.phrase}" for each in http.HTTPStatus if each == status), "")
        remark = ", and redirects aren't followed" if 300 <= status < 400 else ""
        return cls(f"it answered {status}{phrase}{remark}", status in REFUSING_STATUSES, retry_seconds)

    @classmethod
    def of(cls, error: BaseException) -> "DeliveryError":
        cause: BaseException | None = error
        while cause is not None:
            match cause:
                case DeliveryError():
                    return cause
                case TimeoutError():
                    return cls("it didn't answer in time")
                case socket.gaierror():
                    return cls("its host name can't be resolved")
                case ssl.SSLCertVerificationError():
                    return cls("its certificate isn't trusted")
                case ssl.SSLError():
                    return cls("the TLS handshake failed")
                case OSError(errno=int(number)):
                    return cls(os.strerror(number).lower())
            cause = cause.__cause__ or cause.__context__
        return cls(f"sending failed with {type(error).__name__}")


class Destination(abc.ABC):
    kind: str

    def __init__(self, name: str, identity: str, stream: str | None = None) -> None:
        self.name = name  # its place in the configuration: any part of an address can be a secret
        self.stream = stream  # None for all
        # Deliveries that are owed find it by this after a restart.
        self.key = hashlib.sha256(f"{self.kind} {stream} {identity}".encode()).hexdigest()[:16]

    @abc.abstractmethod
    async def send(self, record: Record, picture: bytes | None) -> None:
        """One try. It raises unless the receiver has taken the alert."""


def silence_libraries() -> None:
    """Their logs quote addresses, tokens included, even as warnings."""
    for name in TALKATIVE_LIBRARIES:
        library = logging.getLogger(name)
        library.propagate = False
        library.handlers = library.handlers or [logging.NullHandler()]
