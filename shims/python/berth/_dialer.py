"""Keeps a session connected."""

import random
import threading
import time

from berth._addresses import AddressList
from berth._connection import Connection
from berth._errors import Code, Error
from berth._session import Session

_CLOSING_SECONDS = 1


class Dialer:
    """Runs one connection after another, on a thread of its own, until the session is over."""

    def __init__(self, session: Session, addresses: AddressList) -> None:
        self._session = session
        self._addresses = addresses
        self._registered = False
        # The program may have seeded the shared one.
        self._random = random.Random()
        self._thread = session.spawn("dialer", self._run)

    def join(self) -> None:
        """After the session's end, waits a moment for the channel to close.

        It may not be able to, if the caller is `on_connection` or a signal handler.
        """
        if threading.current_thread() is not self._thread:
            self._thread.join(_CLOSING_SECONDS)

    def await_registration(self) -> None:
        session, timeout = self._session, self._session.options.call_timeout
        with session.lock:
            session.changed.wait_for(lambda: self._registered or session.cause, timeout)
            if not self._registered:
                raise session.cause or Error(
                    Code.UNAVAILABLE,
                    f"cannot register within {timeout} s at {self._addresses.summary()}",
                )

    def _run(self) -> None:
        session, pause = self._session, 0.0
        while True:
            with session.lock:
                # Shims that lost one server together should not all return together.
                jittered = self._random.uniform(pause / 2, pause)
                session.changed.wait_for(lambda: session.cause, jittered)
                session.changed.wait_for(lambda: session.cause or not session.behind)
                if session.cause:
                    return
            pause = self._attempt()

    def _attempt(self) -> float:
        """Returns the pause before the next."""
        session, address = self._session, self._addresses.current
        connection = Connection(session, address, self._note_open)
        cause = connection.run()
        if session.cause:
            return 0
        session.options.on_connection(address, cause)
        lasted = None
        # A server can refuse the records only after `opened`.
        if connection.opened_at is not None and cause.code is not Code.DATA_LOSS:
            lasted = time.monotonic() - connection.opened_at
        with session.lock:
            try:
                return self._addresses.note_end(cause, lasted)
            except Error as verdict:
                session.end(verdict)
                return 0

    def _note_open(self) -> None:
        self._session.options.on_connection(self._addresses.current, None)
        with self._session.lock:
            self._registered = True
            self._session.changed.notify_all()
