"""How a client connects, and how patient it is."""

import dataclasses
import logging
import os
import threading
from collections.abc import Callable

from berth._errors import Error, invalid

logger = logging.getLogger("berth")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Tls:
    """PEM files. They are read for each connection, so they can be renewed in place."""

    ca_file: str | os.PathLike[str] | None = None
    """Whom to trust for the server's certificate. The default is gRPC's roots."""
    cert_file: str | os.PathLike[str] | None = None
    """The shim's certificate, which must name its rmID."""
    key_file: str | os.PathLike[str] | None = None
    server_name: str | None = None
    """The name to expect, if it is not the address's host."""

    def __post_init__(self) -> None:
        if (self.cert_file is None) != (self.key_file is None):
            raise invalid("Tls needs both cert_file and key_file, or neither")


def log_connection(address: str, error: Error | None) -> None:
    if error is None:
        logger.info("registered with Berth at %s", address)
    else:
        logger.warning("no session with Berth at %s: %s", address, error)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    """Times are in seconds."""

    tls: Tls | None = None
    call_timeout: float = 30
    """How long registering, `configure` and `flush` wait."""
    silence_limit: float = 10
    """When a silent server counts as failed. Keep it above the 2 s between pings."""
    first_backoff: float = 0.05
    max_backoff: float = 5
    """The pause after all addresses have failed doubles from the first to this."""
    queue_bytes: int = 256 << 20
    """The most that is held of unhandled requests, of undelivered notices, and of reports."""
    on_connection: Callable[[str, Error | None], None] = log_connection
    """Hears None when a session opens, and the cause when one ends or cannot be opened.

    It must not block.
    """

    def __post_init__(self) -> None:
        for name in ("call_timeout", "silence_limit", "first_backoff", "max_backoff"):
            value = getattr(self, name)
            if not isinstance(value, int | float) or not 0 < value <= threading.TIMEOUT_MAX:
                raise invalid(f"{name} is {value!r}; it must be a positive, finite time in seconds")
        if not isinstance(self.queue_bytes, int) or self.queue_bytes <= 0:
            raise invalid(f"queue_bytes is {self.queue_bytes!r}; it must be a positive integer")
