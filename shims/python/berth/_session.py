"""One registration, over any number of connections.

The dialer runs one connection after another, and hands whole commits to the session. The courier
takes their notices to the shim, and knows nothing of connections.
"""

import dataclasses
import threading
from collections import deque
from collections.abc import Callable

from berth._checkpoint import Checkpoint
from berth._errors import Code, Error, invalid
from berth._options import Options, logger
from berth._request_log import RequestLog, encode
from berth._wire import shim_pb2 as wire
from berth._wire import si_pb2 as si

# The server's limit, less room for the envelope.
_REQUEST_BYTES = (64 << 20) - (64 << 10)

CLOSED = Error(Code.FAILED_PRECONDITION, "the client was closed")


def encode_checked(request: wire.Request) -> bytes:
    """Refuses what would end the session, since in the log it would end every later one too."""
    data = encode(request)
    if len(data) > _REQUEST_BYTES:
        raise invalid(f"a request of {len(data)} bytes reaches the limit of 64 MiB")
    return data


@dataclasses.dataclass
class Batch:
    """What one commit has for the shim."""

    notices: list[bytes]
    """Encoded, since a part of a message would keep all of it in memory."""
    size: int
    handled: int


@dataclasses.dataclass
class _Reload:
    request: si.UpdateConfigurationRequest
    awaited: bool = True
    verdict: wire.Configured | None = None


class Session:
    """`lock` guards all of it. Methods take it themselves, and may be called with it held."""

    def __init__(self, opening: wire.Open, options: Options) -> None:
        self.options = options
        self.lock = threading.RLock()
        self.changed = threading.Condition(self.lock)
        self.writable = threading.Condition(self.lock)
        """Tells a connection that the log has grown."""
        self.opening = opening
        """With the last configuration that was accepted."""
        self.checkpoint = Checkpoint()
        self.log = RequestLog()
        self.behind = False
        """Whether the batches have passed the limit since there were last none."""
        self.cause: Error | None = None
        """Why it is over."""
        self._reloads: dict[int, _Reload] = {}
        self._batches: deque[Batch] = deque()
        self._batch_bytes = 0

    def spawn(self, name: str, work: Callable[[], None]) -> threading.Thread:
        """Starts a thread that keeps no program alive, and whose failure ends the session."""

        def run() -> None:
            try:
                work()
            except BaseException as failure:
                self.fail(failure)

        thread = threading.Thread(target=run, name=f"berth-{name}", daemon=True)
        thread.start()
        return thread

    def fail(self, failure: BaseException) -> None:
        error = Error(Code.UNKNOWN, f"a call from the client raised {failure!r}")
        error.__cause__ = failure
        self.end(error)

    def end(self, cause: Error) -> None:
        with self.lock:
            self.cause = self.cause or cause
            self.changed.notify_all()
            self.writable.notify_all()

    def check_alive(self) -> None:
        if self.cause is not None:
            message = f"the registration has ended: {self.cause.message}"
            raise Error(Code.FAILED_PRECONDITION, message) from self.cause

    def wait(self, condition: Callable[[], object]) -> bool:
        """Returns whether the condition came true in time. Raises if the session ends first."""
        with self.lock:
            self.changed.wait_for(lambda: condition() or self.cause, self.options.call_timeout)
            if condition():
                return True
            self.check_alive()
            return False

    def submit(self, request: wire.Request, *, bounded: bool = True) -> int:
        """Returns the request's number."""
        data = encode_checked(request)
        with self.lock:
            self.check_alive()
            if bounded and self.log.size > self.options.queue_bytes:
                raise Error(
                    Code.RESOURCE_EXHAUSTED,
                    "the requests that no server has handled exceed the client's limit of "
                    f"{self.options.queue_bytes} bytes",
                )
            self.writable.notify_all()
            return self.log.add(data)

    def reply(self, answer: wire.Answer) -> None:
        with self.lock:
            self.log.add_answer(answer)
            self.writable.notify_all()

    def configure(self, request: si.UpdateConfigurationRequest) -> None:
        """The shim may call this from a callback, so it must not depend on the courier."""
        with self.lock:
            self.log.stop_holding()
            call = _Reload(request)
            self._reloads[self.submit(wire.Request(configuration=request))] = call
            try:
                self.wait(lambda: call.verdict is not None)
            finally:
                call.awaited = False
        if call.verdict is None:
            raise Error(
                Code.UNAVAILABLE,
                f"no server answered within {self.options.call_timeout} s; the configuration "
                "stays queued, and is applied when one does",
            )
        if call.verdict.code:
            raise Error(Code(call.verdict.code), call.verdict.message)

    def flush(self) -> None:
        with self.lock:
            self.log.stop_holding()
            self.writable.notify_all()
            last = self.log.sent
            if not self.wait(lambda: self.checkpoint.handled >= last):
                raise Error(
                    Code.UNAVAILABLE,
                    f"{last - self.checkpoint.handled} requests were not handled within "
                    f"{self.options.call_timeout} s; they stay queued",
                )

    def commit(self, notices: list[wire.Notice]) -> None:
        """Takes the notices of one whole commit, its own parts among them."""
        due = []
        with self.lock:
            for notice in notices:
                kind = notice.WhichOneof("kind")
                if kind == "commit":
                    self.checkpoint.apply(notice)
                elif kind == "configured":
                    self._settle(notice.handled, notice.configured)
                else:
                    due.append(notice.SerializeToString())
            self.log.trim(self.checkpoint.handled, self.checkpoint.answered)
            if due or not self._batches:
                size = sum(map(len, due))
                self._batches.append(Batch(due, size, self.checkpoint.handled))
                self._batch_bytes += size
                self.behind = self._batch_bytes > self.options.queue_bytes
            self.changed.notify_all()

    def next_batch(self) -> Batch | None:
        """Waits for one. None means that the session is over."""
        with self.lock:
            self.changed.wait_for(lambda: self._batches or self.cause)
            return None if self.cause else self._batches[0]

    def note_delivered(self) -> None:
        with self.lock:
            self._batch_bytes -= self._batches.popleft().size
            if self.behind and not self._batches:
                self.behind = False
                self.changed.notify_all()

    def _settle(self, number: int, verdict: wire.Configured) -> None:
        call = self._reloads.pop(number, None)
        if call is None:
            return
        call.verdict = verdict
        if not verdict.code:
            registration = self.opening.registration
            registration.config = call.request.config
            registration.extraConfig.clear()
            registration.extraConfig.update(call.request.extraConfig)
        elif not call.awaited:
            logger.error("Berth has refused a configuration that was queued: %s", verdict.message)
