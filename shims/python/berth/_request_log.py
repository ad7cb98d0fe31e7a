"""The requests and answers that no commit has handled yet."""

from collections import deque
from typing import NamedTuple

from berth._wire import shim_pb2 as wire

MESSAGE_BYTES = 256 << 10
"""Small enough for the server to work on one while the next is on its way."""


def encode(request: wire.Request) -> bytes:
    """Returns a SessionRequest. Joined, several are one too."""
    return wire.SessionRequest(requests=[request]).SerializeToString()


class _Entry(NamedTuple):
    data: bytes
    # One of the two is 0.
    number: int
    last_answer: int


class RequestLog:
    """Each connection gets all of it, in order and unchanged. Not thread-safe."""

    def __init__(self) -> None:
        self.size = 0
        self.sent = 0
        """The number of the last request that is not held."""
        self._written: deque[_Entry] = deque()
        self._unwritten: deque[_Entry] = deque()
        # They follow the unwritten entries, and become one entry.
        self._answers: list[wire.Answer] = []
        self._answer_bytes = 0
        self._held: list[_Entry] | None = None

    @property
    def made(self) -> int:
        """The number of the last request."""
        return self.sent + len(self._held or ())

    def add(self, data: bytes) -> int:
        """Takes one encoded request, and returns its number."""
        entry = _Entry(data, self.made + 1, 0)
        self.size += len(data)
        if self._held is None:
            self._append([entry])
        else:
            self._held.append(entry)
        return entry.number

    def add_answer(self, answer: wire.Answer) -> None:
        self._answers.append(answer)
        self._answer_bytes += answer.ByteSize()
        if self._answer_bytes >= MESSAGE_BYTES:
            self._seal_answers()
        self.stop_holding()

    def hold(self) -> None:
        """Keeps back further requests, so that they follow the next answer."""
        if self._held is None:
            self._held = []

    def stop_holding(self) -> None:
        held, self._held = self._held, None
        if held:
            self._append(held)

    def take(self) -> bytes:
        """Returns the next message for the connection, which is empty if it has had all."""
        self._seal_answers()
        parts: list[bytes] = []
        room = MESSAGE_BYTES
        while self._unwritten and (not parts or len(self._unwritten[0].data) <= room):
            entry = self._unwritten.popleft()
            self._written.append(entry)
            parts.append(entry.data)
            room -= len(entry.data)
        return b"".join(parts)

    def rewind(self) -> None:
        """Starts again, for a new connection."""
        self._unwritten.extendleft(reversed(self._written))
        self._written.clear()

    def trim(self, handled: int, answered: int) -> None:
        written = self._written
        while written and written[0].number <= handled and written[0].last_answer <= answered:
            self.size -= len(written.popleft().data)

    def _append(self, requests: list[_Entry]) -> None:
        self._seal_answers()
        self._unwritten.extend(requests)
        self.sent = requests[-1].number

    def _seal_answers(self) -> None:
        if self._answers:
            data = encode(wire.Request(answers=wire.Answers(answers=self._answers)))
            self._unwritten.append(_Entry(data, 0, self._answers[-1].id))
            self.size += len(data)
            self._answers, self._answer_bytes = [], 0
