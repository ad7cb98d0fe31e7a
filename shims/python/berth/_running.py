"""The tasks that the shim has started, so that it starts and stops each once.

Recovery does not rest on this. It would be needed with a server that never fails, since requests
and notices cross on the wire, and keys are used again.
"""

from collections import OrderedDict
from typing import NamedTuple

from berth._session import Session
from berth._task import Stop, Task
from berth._wire import shim_pb2 as wire
from berth._wire import si_pb2 as si

_TERMINATIONS = {
    None: si.STOPPED_BY_RM,
    Stop.TIMEOUT: si.TIMEOUT,
    Stop.PREEMPTED: si.PREEMPTED_BY_SCHEDULER,
    Stop.REPLACED: si.PLACEHOLDER_REPLACED,
}
_STOPS = {termination: stop for stop, termination in _TERMINATIONS.items()}


class Name(NamedTuple):
    partition: str
    application: str
    key: str


class _Entry(NamedTuple):
    task: Task
    replayed_in: int
    """The number of the last request that named its node, or 0."""
    confirmed: bool
    """Whether Berth is known to have had it. If so, a rejected replay was only a move."""


class RunningTasks:
    """Each method takes the session's lock. `handled` is always that of the notice at hand."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._prefix = f"[{session.opening.registration.rmID}]"
        # By partition and application, and then by key.
        self._entries: dict[tuple[str, str], dict[str, _Entry]] = {}
        # The request that ended each name, oldest first, while notices from before it may still
        # come. An empty key stands for the whole application.
        self._ended: OrderedDict[Name, int] = OrderedDict()

    def name(self, partition: str, application: str, key: str) -> Name:
        return Name(partition.removeprefix(self._prefix) or "default", application, key)

    def name_of(self, entry: si.Allocation | si.AllocationRelease) -> Name:
        return self.name(entry.partitionName, entry.applicationID, entry.allocationKey)

    # What the shim does.

    def replay(self, allocation: si.Allocation) -> Task:
        name = self.name_of(allocation)
        request = wire.Request(allocations=si.AllocationRequest(allocations=[allocation]))
        with self._session.lock:
            number = self._session.submit(request)
            entry = self._find(name)
            task = entry.task if entry else Task(allocation, name.partition, self._end)
            self._put(name, _Entry(task, number, entry is not None and entry.confirmed))
        return task

    def cancel(self, name: Name) -> bool:
        with self._session.lock:
            if self._find(name):
                return False
            self._note_ended(name, self._session.submit(_release(name, si.STOPPED_BY_RM)))
        return True

    def remove_application(self, name: Name) -> None:
        entry = si.RemoveApplicationRequest(
            applicationID=name.application, partitionName=name.partition
        )
        request = wire.Request(applications=si.ApplicationRequest(remove=[entry]))
        with self._session.lock:
            self._note_ended(name, self._session.submit(request))
            self._entries.pop(name[:2], None)

    def _end(self, task: Task, take_back: bool) -> None:
        name = Name(task.partition, task.application, task.key)
        with self._session.lock:
            entry = self._find(name)
            if entry is None or entry.task is not task or self._session.cause:
                return
            request = _release(name, _TERMINATIONS[task.stopping])
            if take_back:
                releases = request.allocations.releases.allocationsToRelease
                request = wire.Request(take_back=wire.TakeBack(allocations=releases))
            # There is one for each task at most, and a refusal would leave its room taken.
            self._note_ended(name, self._session.submit(request, bounded=False))
            self._remove(name)

    # What Berth says.

    def is_stale(self, name: Name, handled: int) -> bool:
        """Whether the shim has ended what a notice is about, and Berth did not know yet."""
        with self._session.lock:
            whole = Name(name.partition, name.application, "")
            return handled < max(self._ended.get(name, 0), self._ended.get(whole, 0))

    def note_placed(self, allocation: si.Allocation, handled: int) -> Task | None:
        """Returns the task if it is to be started."""
        name = self.name_of(allocation)
        with self._session.lock:
            if self.is_stale(name, handled):
                return None
            if entry := self._find(name):
                if handled >= entry.replayed_in:
                    entry.task.node = allocation.nodeID
                self._put(name, entry._replace(confirmed=True))
                return None
            task = Task(allocation, name.partition, self._end)
            self._put(name, _Entry(task, 0, True))
        return task

    def note_released(self, release: si.AllocationRelease, handled: int) -> Task | Name | None:
        """Returns a task that is to be stopped, or the name of an ask that Berth has given up."""
        name, stop = self.name_of(release), _STOPS.get(release.terminationType)
        with self._session.lock:
            if self.is_stale(name, handled):
                return None
            entry = self._find(name)
            if entry is None:
                return name if stop else None
            if stop is None:
                if handled < entry.replayed_in:
                    return None
                # It is gone, and needs no confirmation.
                self._remove(name)
            if entry.task.stopping:
                return None
            entry.task.stopping = stop or Stop.NODE_REMOVED
        return entry.task

    def note_rejected(self, name: Name, request: int) -> None:
        with self._session.lock:
            entry = self._find(name)
            if entry and entry.replayed_in == request and not entry.confirmed:
                self._remove(name)

    def note_delivered(self, handled: int) -> None:
        """No notice from before that request is left."""
        with self._session.lock:
            while self._ended and next(iter(self._ended.values())) <= handled:
                self._ended.popitem(last=False)

    def _find(self, name: Name) -> _Entry | None:
        return self._entries.get(name[:2], {}).get(name.key)

    def _put(self, name: Name, entry: _Entry) -> None:
        self._entries.setdefault(name[:2], {})[name.key] = entry

    def _remove(self, name: Name) -> None:
        entries = self._entries[name[:2]]
        del entries[name.key]
        if not entries:
            del self._entries[name[:2]]

    def _note_ended(self, name: Name, number: int) -> None:
        self._ended[name] = number
        self._ended.move_to_end(name)


def _release(name: Name, termination: si.TerminationType) -> wire.Request:
    request = wire.Request()
    request.allocations.releases.allocationsToRelease.add(
        partitionName=name.partition,
        applicationID=name.application,
        allocationKey=name.key,
        terminationType=termination,
    )
    return request
