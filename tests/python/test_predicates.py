"""The calls that a shim gets only if it overrides them."""

import threading

from recorder import Recorder, cores, queues
from server import PATIENCE, eventually


class Picky(Recorder):
    def __init__(self, passes):
        super().__init__()
        self.passes = passes

    def predicate(self, candidate, allocate):
        return None if self.passes(candidate) else "tainted \udcff"


class Spreading(Picky):
    """Allows one task on each node."""

    def __init__(self):
        super().__init__(lambda candidate: candidate.node not in self.taken())
        self.assumed = []

    def taken(self):
        return [one.node for one in [*self.assumed, *self.tasks.values()]]

    def assume(self, candidate):
        self.assumed.append(candidate)

    def forget(self, candidate):
        assert self.assumed.pop() == candidate

    def start(self, task):
        assert not self.assumed
        super().start(task)


def test_the_predicate_chooses_the_node(server, connect):
    shim = connect(server, shim=Picky(lambda candidate: candidate.node == "z")).begin()
    shim.client.add_node("z", cores(2))
    shim.ask("a", "b")
    shim.expect("accepted z")
    assert eventually(lambda: server.books() == {"a": "z", "b": "z"} and len(shim.tasks) == 2)
    assert {task.node for task in shim.tasks.values()} == {"z"}


def test_an_exception_in_a_predicate_refuses_the_node_and_is_logged(server, connect, caplog):
    shim = connect(server, shim=Picky(lambda candidate: {"z": True}[candidate.node])).begin()
    shim.ask("a")
    assert eventually(lambda: "KeyError: 'n'" in caplog.text)
    shim.client.add_node("z", cores(1))
    shim.expect("accepted z", "start a on z")


def test_a_predicate_that_returns_true_is_told_what_to_return(server, connect):
    shim = Recorder()
    shim.predicate = lambda candidate, allocate: True
    connect(server, shim=shim).begin().ask("a")
    shim.expect("lost UNKNOWN")
    assert "predicate returned True; return None" in shim.error.message


def test_assumptions_spread_a_gang(server, connect):
    shim = connect(server, shim=Spreading()).begin()
    shim.client.update_node("n", cores(100))
    shim.client.add_node("y", cores(1))
    shim.client.add_node("z", cores(1))
    shim.client.add_application("gang", user="bob", queue="root.a", gang=cores(3))
    shim.ask("a", "b", "c", application="gang", task_group="workers", placeholder=True)
    assert eventually(lambda: len(shim.tasks) == 3)
    assert sorted(shim.taken()) == ["n", "y", "z"]


def test_the_preemption_predicate_can_ask_for_more_victims(server, connect):
    class Greedy(Recorder):
        def preemption_predicate(self, candidate, victims, enough):
            return len(victims) - 1

    config = queues("a", "owed, resources: {guaranteed: {vcore: 2}}")
    shim = connect(server, shim=Greedy(), config=config).begin()
    shim.ask("a", "b")
    shim.expect("start a on n", "start b on n")
    shim.client.add_application("urgent", user="bob", queue="root.owed")
    shim.ask("c", application="urgent", may_preempt=True)
    shim.expect("accepted urgent")
    heard = {shim.lines.get(timeout=PATIENCE) for _ in range(2)}
    assert heard == {"stop a PREEMPTED", "stop b PREEMPTED"}


def test_a_blocked_report_holds_up_no_placement_and_stale_ones_are_dropped(server, connect):
    gate = threading.Event()

    class Slow(Picky):
        def unschedulable(self, application, key, reason):
            self.lines.put(f"no node for {key}")
            assert gate.wait(PATIENCE)

    shim = Slow(lambda one: one.key == "fits" or (one.key, one.node) == ("later", "z"))
    connect(server, shim=shim).begin()
    shim.client.add_application("removed", user="bob", queue="root.a")
    shim.ask("first")
    shim.expect("accepted removed", "no node for first")
    shim.ask("gone", application="removed")
    shim.ask("later", "cancelled")
    assert eventually(lambda: len(shim.client._reporter._states) == 3)
    shim.ask("last")
    assert eventually(lambda: len(shim.client._reporter._states) == 4)
    shim.ask("fits")
    shim.expect("start fits on n")
    shim.client.add_node("z", cores(2))
    shim.expect("accepted z", "start later on z")
    shim.client.cancel("app", "cancelled")
    shim.client.remove_application("removed")
    gate.set()
    shim.expect("no node for last")


def test_events_arrive(server, connect):
    heard = []
    shim = Recorder()
    shim.events = heard.extend
    connect(server, shim=shim).begin()
    assert eventually(lambda: any(record.objectID == "n" for record in heard))
