"""The server's state, as of the last whole commit."""

from collections.abc import Iterator

from berth._request_log import MESSAGE_BYTES
from berth._wire import shim_pb2 as wire

_ENVELOPE_BYTES = 16


class Checkpoint:
    def __init__(self) -> None:
        self.records: dict[int, bytes] = {}
        self.handled = 0
        self.answered = 0

    def apply(self, notice: wire.Notice) -> None:
        """Takes the parts of a commit in turn, once all have come."""
        part = notice.commit
        if part.clear:
            self.records.clear()
        for erased in part.erase:
            self.records.pop(erased, None)
        for record in part.put:
            self.records[record.id] = record.bytes
        self.handled, self.answered = notice.handled, notice.answered

    def restore(self, sent: int) -> Iterator[bytes]:
        """Returns the messages that give a server the present state, encoded as they are read."""
        last = wire.Restore(last=True, handled=self.handled, answered=self.answered, sent=sent)
        return _parts(dict(self.records), last)


def _parts(records: dict[int, bytes], last: wire.Restore) -> Iterator[bytes]:
    message, size = wire.SessionRequest(), 0
    part = message.requests.add().restore
    for record_id, data in records.items():
        if size >= MESSAGE_BYTES:
            yield message.SerializeToString()
            message, size = wire.SessionRequest(), 0
            part = message.requests.add().restore
        part.records.add(id=record_id, bytes=data)
        size += len(data) + _ENVELOPE_BYTES
    part.MergeFrom(last)
    yield message.SerializeToString()
