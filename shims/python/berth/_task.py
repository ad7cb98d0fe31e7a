"""Work that Berth has placed."""

import enum
import re
from collections.abc import Callable

from berth._wire import si_pb2 as si


class Stop(enum.Enum):
    """Why a task must stop."""

    NODE_REMOVED = 1
    TIMEOUT = 2
    PREEMPTED = 3
    REPLACED = 4
    """It is a placeholder, and a real ask takes its room."""


def _devices(allocation: si.Allocation) -> dict[str, list[int]]:
    tag = allocation.allocationTags.get("berth.io/devices", "")
    return {
        kind.strip(): [int(number) for number in re.findall(r"\d+", numbers)]
        for kind, numbers in re.findall(r"([^;=]+)=([^;]*)", tag)
    }


class Task:
    """One placement of one ask. The same object comes in `Shim.start` and `Shim.stop`.

    Its methods may be called on any thread. Only the first of them has an effect, and none has
    once the task's node or application has gone, even if its key is in use again.
    """

    def __init__(
        self, allocation: si.Allocation, partition: str, end: Callable[["Task", bool], None]
    ) -> None:
        self.partition = partition
        self.application: str = allocation.applicationID
        self.key: str = allocation.allocationKey
        self.node: str = allocation.nodeID
        self.resources: dict[str, int] = {
            name: amount.value for name, amount in allocation.resourcePerAlloc.resources.items()
        }
        """As it was placed."""
        self.devices: dict[str, list[int]] = _devices(allocation)
        """By type, the numbers of the node's devices that Berth has chosen, or a replay named."""
        self.task_group: str = allocation.taskGroupName
        self.placeholder: bool = allocation.placeholder
        self.stopping: Stop | None = None
        """Set before `Shim.stop` is called."""
        self._end = end

    def release(self) -> None:
        """Frees the room, once the work has ended. If Berth asked for that, this confirms it."""
        self._end(self, False)

    def take_back(self) -> None:
        """Frees the room of work that could not start. The ask is pending again, at its old age."""
        self._end(self, True)

    def __repr__(self) -> str:
        return f"<Task {self.key!r} of {self.application!r} on {self.node!r}>"
