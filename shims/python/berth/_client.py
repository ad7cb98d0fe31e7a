"""What a resource manager calls."""

import secrets
import threading
from collections.abc import Mapping, Sequence

from berth._addresses import AddressList
from berth._courier import Courier
from berth._dialer import Dialer
from berth._errors import invalid
from berth._messages import describing, resource
from berth._options import Options
from berth._reporter import Reporter
from berth._running import RunningTasks
from berth._session import CLOSED, Session, encode_checked
from berth._shim import Shim, overrides
from berth._task import Task
from berth._wire import shim_pb2 as wire
from berth._wire import si_pb2 as si


class Client:
    """One registration with Berth, which outlives its servers. Thread-safe.

    Requests are queued in one order, and none has to wait for the answer to another. Only
    `configure` and `flush` wait for a server. Any other that raises `Error` has queued nothing.

    Amounts are by type: "vcore" in thousandths of a core, "memory" in bytes, and any others.
    """

    def __init__(
        self,
        addresses: str | Sequence[str],
        rm_id: str,
        shim: Shim,
        *,
        config: str = "",
        extra_config: Mapping[str, str] | None = None,
        options: Options | None = None,
    ) -> None:
        """Registers, which drops all that Berth had of `rm_id`, and returns when that is done.

        Each address is HOST:PORT or unix:PATH. `config` is the text of a queues.yaml.
        """
        if not isinstance(shim, Shim):
            raise invalid(f"the shim is {shim!r}; pass an instance of a subclass of berth.Shim")
        options = options or Options()
        address_list = AddressList(addresses, options)
        with describing("resource manager", rm_id):
            opening = wire.Open(
                registration=si.RegisterResourceManagerRequest(
                    rmID=rm_id, config=config, extraConfig=extra_config
                ),
                predicates=overrides(shim, "predicate") or overrides(shim, "preemption_predicate"),
                assumptions=overrides(shim, "assume"),
                scheduling_states=overrides(shim, "unschedulable"),
                events=overrides(shim, "events"),
                incarnation=secrets.token_hex(16),
                checkpoints=True,
            )
        encode_checked(wire.Request(open=opening))
        self._session = Session(opening, options)
        self._running = RunningTasks(self._session)
        self._reporter = Reporter(options.queue_bytes)
        self._dialer = Dialer(self._session, address_list)
        try:
            self._dialer.await_registration()
        except BaseException:
            self.close()
            raise
        courier = Courier(self._session, shim, self._running, self._reporter)
        threading.Thread(target=courier.run, name="berth-courier", daemon=True).start()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Drops what is still queued. It waits for no call to the shim, and one may call it."""
        self._session.end(CLOSED)
        self._reporter.close()
        self._dialer.join()

    def flush(self) -> None:
        """Waits until a server has handled the requests so far, or raises UNAVAILABLE."""
        self._session.flush()

    def configure(self, config: str, extra_config: Mapping[str, str] | None = None) -> None:
        """Replaces the queues, and waits for the verdict.

        After UNAVAILABLE, the change stays queued, and is applied when a server answers. Any other
        failure changes nothing.
        """
        with describing("resource manager", self._session.opening.registration.rmID):
            request = si.UpdateConfigurationRequest(config=config, extraConfig=extra_config)
        self._session.configure(request)

    # Nodes.

    def add_node(
        self,
        node: str,
        capacity: Mapping[str, int],
        *,
        attributes: Mapping[str, str] | None = None,
        drained: bool = False,
        partition: str = "default",
    ) -> None:
        action = si.NodeInfo.CREATE_DRAIN if drained else si.NodeInfo.CREATE
        self._send_node(node, action, partition, capacity, attributes)

    def update_node(
        self,
        node: str,
        capacity: Mapping[str, int] | None = None,
        *,
        attributes: Mapping[str, str] | None = None,
        partition: str = "default",
    ) -> None:
        """Replaces the whole capacity, or all attributes, or both."""
        self._send_node(node, si.NodeInfo.UPDATE, partition, capacity, attributes)

    def drain_node(self, node: str, *, partition: str = "default") -> None:
        """Closes the node to new work."""
        self._send_node(node, si.NodeInfo.DRAIN_NODE, partition)

    def open_node(self, node: str, *, partition: str = "default") -> None:
        self._send_node(node, si.NodeInfo.DRAIN_TO_SCHEDULABLE, partition)

    def remove_node(self, node: str, *, partition: str = "default") -> None:
        """`Shim.stop` follows for each task that is on it, and none is asked for again."""
        self._send_node(node, si.NodeInfo.DECOMISSION, partition)

    def _send_node(
        self,
        node: str,
        action: si.NodeInfo.ActionFromRM,
        partition: str,
        capacity: Mapping[str, int] | None = None,
        attributes: Mapping[str, str] | None = None,
    ) -> None:
        with describing("node", node):
            entry = si.NodeInfo(
                nodeID=node,
                action=action,
                attributes={**(attributes or {}), "si/node-partition": partition},
                schedulableResource=None if capacity is None else resource(capacity),
            )
        self._session.submit(wire.Request(nodes=si.NodeRequest(nodes=[entry])))

    # Applications.

    def add_application(
        self,
        application: str,
        *,
        user: str,
        groups: Sequence[str] = (),
        queue: str = "",
        tags: Mapping[str, str] | None = None,
        gang: Mapping[str, int] | None = None,
        gang_timeout: float = 0,
        hard_gang: bool = False,
        partition: str = "default",
    ) -> None:
        """`gang` is the total of its placeholders, which may wait for `gang_timeout` seconds."""
        with describing("application", application):
            if isinstance(groups, str):
                raise TypeError(f"groups is the string {groups!r}, and must be a list of them")
            entry = si.AddApplicationRequest(
                applicationID=application,
                partitionName=partition,
                queueName=queue,
                ugi=si.UserGroupInformation(user=user, groups=groups),
                tags=tags,
                placeholderAsk=None if gang is None else resource(gang),
                executionTimeoutMilliSeconds=round(gang_timeout * 1000),
                gangSchedulingStyle="Hard" if hard_gang else "Soft",
            )
        self._session.submit(wire.Request(applications=si.ApplicationRequest(new=[entry])))

    def remove_application(self, application: str, *, partition: str = "default") -> None:
        """Cancels its asks and releases its tasks. End their work first: no `Shim.stop` follows."""
        with describing("application", application):
            self._running.remove_application(self._running.name(partition, application, ""))
        self._reporter.withdraw(application, "")

    # Work.

    def ask(
        self,
        application: str,
        key: str,
        resources: Mapping[str, int],
        *,
        priority: int = 0,
        tags: Mapping[str, str] | None = None,
        task_group: str = "",
        placeholder: bool = False,
        originator: bool = False,
        preemptible: bool = True,
        may_preempt: bool = False,
        partition: str = "default",
    ) -> None:
        """`Shim.start` follows when it is placed. For a key in use, it only changes the size."""
        with describing("ask", key):
            entry = si.Allocation(
                partitionName=partition,
                applicationID=application,
                allocationKey=key,
                resourcePerAlloc=resource(resources),
                priority=priority,
                allocationTags=tags,
                taskGroupName=task_group,
                placeholder=placeholder,
                originator=originator,
                preemptionPolicy=si.PreemptionPolicy(
                    allowPreemptSelf=preemptible, allowPreemptOther=may_preempt
                ),
            )
        self._session.submit(wire.Request(allocations=si.AllocationRequest(allocations=[entry])))

    def cancel(self, application: str, key: str, *, partition: str = "default") -> bool:
        """Withdraws an ask, which then never starts.

        Returns False, and does nothing, if `Shim.start` has it already. Release that task instead.
        """
        with describing("ask", key):
            cancelled = self._running.cancel(self._running.name(partition, application, key))
        self._reporter.withdraw(application, key)
        return cancelled

    def replay(
        self,
        application: str,
        key: str,
        resources: Mapping[str, int],
        *,
        node: str,
        priority: int = 0,
        tags: Mapping[str, str] | None = None,
        task_group: str = "",
        placeholder: bool = False,
        originator: bool = False,
        preemptible: bool = True,
        partition: str = "default",
    ) -> Task:
        """Reports work that runs already, as after the shim's own restart. No `start` follows."""
        with describing("replay", key):
            if not node:
                raise ValueError("node is empty; for work that has no node yet, use ask")
            entry = si.Allocation(
                partitionName=partition,
                applicationID=application,
                allocationKey=key,
                nodeID=node,
                resourcePerAlloc=resource(resources),
                priority=priority,
                allocationTags=tags,
                taskGroupName=task_group,
                placeholder=placeholder,
                originator=originator,
                preemptionPolicy=si.PreemptionPolicy(allowPreemptSelf=preemptible),
            )
        self._reporter.withdraw(application, key)
        return self._running.replay(entry)
