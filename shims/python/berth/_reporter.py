"""Calls `unschedulable` and `events` on a thread of its own.

A shim may write to an API server there, which must hold up no placement.
"""

import threading
from collections import OrderedDict, deque

from berth._shim import Shim
from berth._wire import shim_pb2 as wire
from berth._wire import si_pb2 as si


class Reporter:
    """Past the limit, the oldest events go, and then the oldest of the rest."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._changed = threading.Condition()
        # Both are encoded, since a part of a message would keep all of it in memory.
        self._states: OrderedDict[tuple[str, str], bytes] = OrderedDict()
        self._events: deque[bytes] = deque()
        self._keys_by_application: dict[str, set[str]] = {}
        self._size = 0
        self._closed = False

    def add_state(self, state: si.UpdateContainerSchedulingStateRequest) -> None:
        application, key = state.applicationID, state.allocationKey
        with self._changed:
            self._take_state(application, key)
            self._states[application, key] = data = state.SerializeToString()
            self._keys_by_application.setdefault(application, set()).add(key)
            self._note_added(data)

    def add_events(self, events: wire.Events) -> None:
        with self._changed:
            self._events.append(events.SerializeToString())
            self._note_added(self._events[-1])

    def withdraw(self, application: str, key: str) -> None:
        """Drops the report about an ask that waits no longer. An empty key means all."""
        with self._changed:
            for one in [key] if key else list(self._keys_by_application.get(application, ())):
                self._take_state(application, one)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def run(self, shim: Shim) -> None:
        """Takes the two kinds in turn, so that neither starves the other."""
        while not self._closed:
            with self._changed:
                self._changed.wait_for(lambda: self._states or self._events or self._closed)
                data, events = self._take_oldest_state(), self._take_events()
            if data is not None and not self._closed:
                state = si.UpdateContainerSchedulingStateRequest.FromString(data)
                shim.unschedulable(state.applicationID, state.allocationKey, state.reason)
            if events is not None and not self._closed:
                shim.events(list(wire.Events.FromString(events).records))

    def _note_added(self, data: bytes) -> None:
        self._size += len(data)
        while self._size > self._limit:
            if self._take_events() is None:
                self._take_oldest_state()
        self._changed.notify()

    def _take_oldest_state(self) -> bytes | None:
        return self._take_state(*next(iter(self._states))) if self._states else None

    def _take_state(self, application: str, key: str) -> bytes | None:
        data = self._states.pop((application, key), None)
        if data is not None:
            self._size -= len(data)
            self._keys_by_application[application].remove(key)
            if not self._keys_by_application[application]:
                del self._keys_by_application[application]
        return data

    def _take_events(self) -> bytes | None:
        if not self._events:
            return None
        self._size -= len(self._events[0])
        return self._events.popleft()
