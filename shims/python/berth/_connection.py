"""One call of the Session stream, on a channel of its own."""

import time
from collections.abc import Callable, Iterator

import grpc
from google.protobuf.message import DecodeError

from berth._channel import explain, open_channel
from berth._errors import Code, Error
from berth._request_log import encode
from berth._session import Session
from berth._wire import shim_pb2 as wire

_PING_SECONDS = 1


class Connection:
    """gRPC's thread writes, one of ours reads, and the caller of `run` watches for silence.

    The session's lock guards all three.
    """

    def __init__(self, session: Session, address: str, on_open: Callable[[], None]) -> None:
        self.opened_at: float | None = None
        self._session = session
        self._address = address
        self._on_open = on_open
        self._heard_at = time.monotonic()
        self._restore: Iterator[bytes] | None = None
        # Notices whose commit is not whole yet.
        self._held: list[wire.Notice] = []
        self._cause: Error | None = None

    def run(self) -> Error:
        """Returns why it ended. No commit of it is taken after that."""
        session = self._session
        with session.lock:
            session.opening.attempt += 1
            opening = encode(wire.Request(open=session.opening))
        try:
            channel = open_channel(self._address, session.options.tls)
        except Error as error:
            return error
        with channel:
            method: grpc.StreamStreamMultiCallable[bytes, bytes] = channel.stream_stream(
                "/berth.v1.Shim/Session"
            )
            call = method(self._write(opening))
            reader = session.spawn("reader", lambda: self._read(call))
            cause = self._watch()
            call.cancel()
            reader.join()
        return cause

    def _drop(self, cause: Error) -> Error:
        with self._session.lock:
            self._cause = self._cause or cause
            self._session.changed.notify_all()
            self._session.writable.notify_all()
            return self._cause

    def _watch(self) -> Error:
        session, limit = self._session, self._session.options.silence_limit
        with session.lock:
            while (cause := self._cause or session.cause) is None:
                left = self._heard_at + limit - time.monotonic()
                if left <= 0:
                    return self._drop(Error(Code.UNAVAILABLE, f"nothing was heard for {limit} s"))
                session.changed.wait(left)
            return self._drop(cause)

    def _write(self, opening: bytes) -> Iterator[bytes]:
        yield opening
        while (message := self._next_message()) is not None:
            yield message

    def _next_message(self) -> bytes | None:
        """An empty one is a ping."""
        session = self._session
        ping_at = time.monotonic() + _PING_SECONDS
        with session.lock:
            while self._cause is None:
                if self._restore and (message := next(self._restore, b"") or session.log.take()):
                    return message
                if not session.writable.wait(ping_at - time.monotonic()):
                    return b""
        return None

    def _read(self, call: Iterator[bytes]) -> None:
        try:
            for data in call:
                self._receive(data)
            self._drop(Error(Code.UNAVAILABLE, "the server ended the session"))
        except grpc.RpcError as failure:
            self._drop(explain(failure, self._session.options.tls))
        except DecodeError as failure:
            self._drop(Error(Code.INTERNAL, f"a response cannot be decoded: {failure}"))

    def _receive(self, data: bytes) -> None:
        self._heard_at = time.monotonic()
        for notice in wire.SessionResponse.FromString(data).notices:
            if self.opened_at is None:
                self._open(notice)
                continue
            self._held.append(notice)
            if notice.HasField("commit") and not notice.commit.more:
                self._commit()
        self._heard_at = time.monotonic()

    def _open(self, notice: wire.Notice) -> None:
        session = self._session
        if not notice.checkpoints:
            message = "this server has no checkpoints; upgrade Berth's servers before their clients"
            self._drop(Error(Code.UNIMPLEMENTED, message))
        with session.lock:
            if self._cause is not None:
                return
            self.opened_at = time.monotonic()
            session.log.rewind()
            self._restore = session.checkpoint.restore(session.log.sent)
            session.writable.notify_all()
        self._on_open()

    def _commit(self) -> None:
        session = self._session
        with session.lock:
            if self._cause is None:
                session.commit(self._held)
            if session.behind:
                limit = session.options.queue_bytes
                message = f"the shim is behind by more than the client's limit of {limit} bytes"
                self._drop(Error(Code.RESOURCE_EXHAUSTED, message))
        self._held = []
