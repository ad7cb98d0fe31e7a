"""Starting, stopping and releasing, with a server that does not fail."""

import threading

from recorder import Recorder, cores, queues, refused
from server import PATIENCE, eventually

import berth


class Gated(Recorder):
    """While its gate is shut, it blocks on the next node that is accepted."""

    def __init__(self):
        super().__init__()
        self.gate = threading.Event()
        self.gate.set()

    def accepted(self, kind, name):
        super().accepted(kind, name)
        assert self.gate.wait(PATIENCE)

    def fall_behind(self):
        self.gate.clear()
        self.client.add_node("gate", {})
        self.expect("accepted gate")


def test_an_ask_waits_until_a_release_makes_room(server, connect):
    shim = connect(server).begin()
    shim.ask("a", "b", "c")
    shim.expect("start a on n", "start b on n")
    task = shim.tasks["a"]
    assert (task.partition, task.application, task.resources) == ("default", "app", cores(1))
    task.release()
    shim.expect("start c on n")
    assert server.books() == {"b": "n", "c": "n"}


def test_a_victim_is_charged_until_its_release_confirms_the_preemption(server, connect):
    config = queues("a", "owed, resources: {guaranteed: {vcore: 2}}")
    shim = connect(server, config=config).begin()
    shim.client.ask("app", "victim", cores(2))
    shim.expect("start victim on n")
    shim.client.add_application("urgent", user="bob", queue="root.owed")
    shim.ask("b", application="urgent", may_preempt=True)
    shim.expect("accepted urgent", "stop victim PREEMPTED")
    assert server.books() == {"victim": "n"}
    shim.tasks["victim"].release()
    shim.expect("start b on n")
    shim.expect_no_more()


def test_a_task_is_stopped_at_its_time_limit(server, connect):
    shim = connect(server).begin()
    shim.ask("a", tags={"berth.io/time-limit": "1s"})
    shim.expect("start a on n", "stop a TIMEOUT")
    shim.tasks["a"].release()
    shim.client.flush()
    assert server.books() == {}


def test_a_real_ask_starts_once_its_placeholder_is_released(server, connect):
    shim = connect(server).begin()
    shim.client.add_application("gang", user="bob", queue="root.a", gang=cores(2))
    shim.ask("p1", "p2", application="gang", task_group="workers", placeholder=True)
    shim.expect("accepted gang", "start p1 on n", "start p2 on n")
    assert shim.tasks["p1"].placeholder
    shim.ask("real", application="gang", task_group="workers")
    shim.expect("stop p1 REPLACED")
    shim.tasks["p1"].release()
    shim.expect("start real on n")


def test_the_asks_of_a_gang_that_times_out_are_rejected(server, connect):
    class Watching(Recorder):
        def application_changed(self, application, state, message):
            self.state = application, state

    shim = connect(server, shim=Watching()).begin()
    shim.client.add_application(
        "gang", user="bob", queue="root.a", gang=cores(2), gang_timeout=0.05, hard_gang=True
    )
    shim.client.replay("gang", "p1", cores(1), node="n", task_group="workers", placeholder=True)
    shim.client.ask("gang", "p2", cores(9), task_group="workers", placeholder=True)
    shim.expect("accepted gang")
    heard = {shim.lines.get(timeout=PATIENCE) for _ in range(2)}
    assert heard == {"stop p1 TIMEOUT", "rejected ask p2"}
    assert eventually(lambda: shim.state == ("gang", "Failing"))


def test_a_second_release_spares_the_next_task_with_that_key(server, connect):
    shim = connect(server).begin()
    shim.ask("a")
    shim.expect("start a on n")
    first = shim.tasks["a"]
    first.release()
    shim.ask("a")
    shim.expect("start a on n")
    first.release()
    first.take_back()
    shim.expect_no_more()
    assert server.books() == {"a": "n"}


def test_asking_twice_starts_once(server, connect):
    shim = connect(server).begin()
    shim.ask("a", "a")
    shim.expect("start a on n")
    shim.ask("a")
    shim.expect_no_more()


def test_a_placement_that_crosses_a_cancellation_does_not_start(server, connect):
    shim = connect(server, shim=Gated()).begin()
    shim.fall_behind()
    shim.ask("a")
    assert eventually(lambda: server.books() == {"a": "n"})
    assert shim.client.cancel("app", "a")
    shim.client.ask("app", "a", cores(2))
    shim.gate.set()
    shim.expect("start a on n")
    assert shim.tasks["a"].resources == cores(2)
    shim.expect_no_more()
    assert not shim.client.cancel("app", "a")
    assert eventually(lambda: not shim.client._running._ended)


def test_a_placement_that_crosses_the_removal_of_its_application_does_not_start(server, connect):
    shim = connect(server, shim=Gated()).begin()
    shim.ask("running")
    shim.expect("start running on n")
    shim.fall_behind()
    shim.ask("a")
    assert eventually(lambda: "a" in server.books())
    shim.client.remove_application("app")
    shim.gate.set()
    shim.expect_no_more()
    assert server.books() == {}


def test_a_task_that_is_taken_back_starts_again_elsewhere(server, connect):
    shim = connect(server).begin()
    shim.ask("a")
    shim.expect("start a on n")
    shim.client.drain_node("n")
    shim.client.add_node("z", cores(1))
    shim.tasks["a"].take_back()
    shim.expect("accepted z", "start a on z")


def test_removing_a_node_stops_its_tasks_and_their_keys_can_be_used_at_once(server, connect):
    shim = connect(server).begin()
    shim.ask("a")
    shim.expect("start a on n")
    old = shim.tasks["a"]
    shim.client.remove_node("n")
    shim.ask("a")
    shim.client.add_node("z", cores(0), drained=True)
    shim.client.update_node("z", cores(1))
    shim.client.open_node("z")
    shim.expect("stop a NODE_REMOVED", "accepted z", "start a on z")
    old.release()
    shim.client.flush()
    assert server.books() == {"a": "z"}


def test_replayed_work_is_charged_and_not_started(server, connect):
    shim = connect(server).begin()
    task = shim.client.replay("app", "old", cores(2), node="n")
    shim.ask("a")
    shim.expect_no_more()
    assert server.books() == {"old": "n"}
    task.release()
    shim.expect("start a on n")


def test_a_rejected_replay_frees_its_key_and_a_rejected_resize_does_not(server, connect):
    shim = connect(server).begin()
    shim.client.replay("app", "a", {}, node="n")
    shim.expect("rejected ask a")
    shim.ask("a")
    shim.expect("start a on n")
    shim.client.ask("app", "a", {})
    shim.client.replay("app", "a", {}, node="n")
    shim.expect("rejected ask a", "rejected ask a")
    shim.tasks["a"].release()
    shim.client.flush()
    assert server.books() == {}


def test_one_key_in_two_partitions_is_two_tasks(server, connect):
    root = '[{name: root, submitacl: "*", queues: [{name: a}]}]'
    config = f"partitions: [{{name: default, queues: {root}}}, {{name: Gpu, queues: {root}}}]"
    shim = connect(server, config=config).begin()
    shim.ask("a")
    shim.expect("start a on n")
    shim.client.add_node("g", cores(1), partition="Gpu")
    shim.client.add_application("app", user="alice", queue="root.a", partition="Gpu")
    shim.ask("a", partition="Gpu")
    shim.expect("accepted g", "accepted app", "start a on g")
    shim.tasks["a"].release()
    shim.client.flush()
    assert (server.books(), server.books("Gpu")) == ({"a": "n"}, {})


def test_an_exception_in_the_shim_ends_the_client_and_is_the_cause(server, connect):
    class Broken(Recorder):
        def start(self, task):
            raise KeyError(task.key)

    shim = connect(server, shim=Broken()).begin()
    shim.ask("a")
    shim.expect("lost UNKNOWN")
    assert isinstance(shim.error.__cause__, KeyError)
    with refused("FAILED_PRECONDITION", "KeyError('a')"):
        shim.ask("b")


def test_closing_from_a_callback_lets_no_other_begin_and_ends_the_threads(server, connect):
    class Closing(Recorder):
        def start(self, task):
            self.client.close()
            super().start(task)

    shim = connect(server, shim=Closing()).begin()
    shim.client.drain_node("n")
    shim.ask("a", "b")
    shim.client.open_node("n")
    shim.expect("start a on n")
    assert eventually(lambda: not any(t.name.startswith("berth-") for t in threading.enumerate()))
    assert shim.lines.empty()


def test_a_second_shim_with_the_rm_id_stops_the_first_for_good(server, connect):
    first = connect(server).begin()
    second = connect(server).begin()
    first.expect("lost ABORTED")
    assert first.error.code is berth.Code.ABORTED
    second.ask("a")
    second.expect("start a on n")
