"""Where to connect next, after what pause, and when to give up."""

from collections.abc import Sequence

from berth._errors import Code, Error, invalid
from berth._options import Options

HUNG_UP = (
    "the server hung up at once, as Berth does if the client certificate is missing or not trusted"
)
"""Starts the message of an UNAVAILABLE. A server that is dying may do the same."""

_TELLING_HANG_UPS = 3
_REFUSALS = (
    Code.INVALID_ARGUMENT,
    Code.PERMISSION_DENIED,
    Code.UNAUTHENTICATED,
    Code.UNIMPLEMENTED,
    Code.DATA_LOSS,
)


def _check(address: str) -> str:
    if isinstance(address, str):
        host, _, port = address.rpartition(":")
        if address.startswith("unix:") and address != "unix:":
            return address
        if host and port.isascii() and port.isdigit() and 0 < int(port) < 65536:
            return address
    raise invalid(f"the address {address!r} is neither HOST:PORT nor unix:PATH")


class AddressList:
    def __init__(self, addresses: str | Sequence[str], options: Options) -> None:
        listed = [addresses] if isinstance(addresses, str) else addresses
        self._addresses = [_check(address) for address in listed]
        if not self._addresses:
            raise invalid("a client needs at least one address, HOST:PORT or unix:PATH")
        self._options = options
        self._index = 0
        self._ever_opened = False
        # Since the last sound session.
        self._failures = 0
        self._backoff = options.first_backoff
        # By address: the cause since the last session that opened, and the hang-ups in a row.
        self._causes: list[Error | None] = [None] * len(self._addresses)
        self._hang_ups = [0] * len(self._addresses)

    @property
    def current(self) -> str:
        return self._addresses[self._index]

    def note_end(self, cause: Error, lasted: float | None) -> float:
        """Moves on after an attempt, whose session may not have opened.

        Returns the pause before the next, or raises why there must be none.
        """
        if cause.code is Code.ABORTED:
            raise cause
        if lasted is None:
            self._note_failure(cause)
        else:
            self._ever_opened = True
            self._causes = [None] * len(self._addresses)
            # A session that either end soon finds fault with would only fail again.
            if cause.code is Code.UNAVAILABLE or lasted > self._options.max_backoff:
                self._failures, self._backoff = 0, self._options.first_backoff
        self._judge()
        self._index = (self._index + 1) % len(self._addresses)
        self._failures += 1
        if self._failures % len(self._addresses):
            return 0
        pause, self._backoff = self._backoff, min(2 * self._backoff, self._options.max_backoff)
        return pause

    def summary(self) -> str:
        """Says how each address last failed."""
        return "; ".join(
            f"{address}: {cause.message if cause else 'no answer'}"
            for address, cause in zip(self._addresses, self._causes, strict=True)
        )

    def _note_failure(self, cause: Error) -> None:
        hung_up = not self._ever_opened and cause.message.startswith(HUNG_UP)
        self._hang_ups[self._index] = self._hang_ups[self._index] + 1 if hung_up else 0
        if self._hang_ups[self._index] >= _TELLING_HANG_UPS:
            cause = Error(Code.UNAUTHENTICATED, cause.message)
        self._causes[self._index] = cause

    def _judge(self) -> None:
        # One standby must not end a registration that the others would take. Before the first
        # session, one refusal and no success are enough.
        refusals = [cause for cause in self._causes if cause and cause.code in _REFUSALS]
        if refusals and (
            len(refusals) == len(self._causes) if self._ever_opened else None not in self._causes
        ):
            raise Error(refusals[0].code, f"cannot register at {self.summary()}")
