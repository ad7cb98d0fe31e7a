"""What a resource manager implements."""

import abc
import dataclasses
from collections.abc import Sequence
from typing import Literal

from berth._errors import Error
from berth._options import logger
from berth._task import Task
from berth._wire.si_pb2 import EventRecord


@dataclasses.dataclass(frozen=True)
class Candidate:
    """An ask, and a node that Berth considers for it."""

    application: str
    key: str
    node: str


@dataclasses.dataclass(frozen=True)
class Rejection:
    """Something that Berth has refused, or a pending ask that it has given up."""

    kind: Literal["node", "application", "ask"]
    """A replay counts as an ask."""
    name: str
    """The id or key."""
    reason: str
    application: str = ""
    """Of an ask."""

    def __str__(self) -> str:
        return f"Berth has rejected the {self.kind} {self.name!r}: {self.reason}"


class Shim(abc.ABC):
    """Hears what Berth decides. Only `start` and `stop` must be overridden.

    Calls come one at a time, on a thread of the client's. `unschedulable` and `events` share a
    second one. All may block, and may use the client.

    An exception in a predicate or in `assume` is logged, and refuses the node. Any other ends the
    client, and is the `__cause__` of what `lost` hears.
    """

    @abc.abstractmethod
    def start(self, task: Task) -> None:
        """Start the work, and call `task.release()` when it has ended. Once for each placement."""

    @abc.abstractmethod
    def stop(self, task: Task, message: str) -> None:
        """End the work, for the reason `task.stopping`, and then release it as usual.

        Once at most for each task, and only after `start`.
        """

    def accepted(self, kind: Literal["node", "application"], name: str) -> None:
        """Berth has taken a node or an application. No request has to wait for this."""
        return

    def rejected(self, rejection: Rejection) -> None:
        logger.warning("%s", rejection)

    def application_changed(self, application: str, state: str, message: str) -> None:
        """`state` is one of those in docs/shims.md, such as "Running"."""
        return

    def lost(self, error: Error) -> None:
        """The client has given up. This is the last call, and does not follow `Client.close`.

        With the code ABORTED, another shim has taken the rmID. Do not register again.
        """
        logger.error("the registration with Berth has ended for good: %s", error, exc_info=error)

    # Berth is asked for the calls below only if they are overridden.

    def predicate(self, candidate: Candidate, allocate: bool) -> str | None:
        """Returns why the ask cannot run on the node, or None if it can.

        Without `allocate`, the node's free room does not matter. The ask or the node may be one
        that the shim has just removed.
        """
        return None

    def preemption_predicate(
        self, candidate: Candidate, victims: Sequence[str], enough: int
    ) -> int | None:
        """Returns the index of the last victim that must go, or None if preempting is no use.

        The victims up to the index `enough` leave enough room. The default takes those, if
        `predicate` passes the node without `allocate`.
        """
        return enough if self.predicate(candidate, False) is None else None

    def assume(self, candidate: Candidate) -> str | None:
        """Has the predicates take a member of a gang for placed, without starting it.

        A reason refuses the node, and leaves nothing to forget.
        """
        return None

    def forget(self, candidate: Candidate) -> None:
        """Undoes `assume`, last first, before any call but those of the predicates."""
        return

    def unschedulable(self, application: str, key: str, reason: str) -> None:
        """The ask lacks nothing but a node: the cue for an autoscaler."""
        return

    def events(self, records: Sequence[EventRecord]) -> None:
        """What has happened since the last call. docs/monitoring.md lists the events."""
        return


def overrides(shim: Shim, method: str) -> bool:
    return getattr(getattr(shim, method), "__func__", None) is not getattr(Shim, method)
