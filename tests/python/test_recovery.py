"""What survives the death of a real server."""

import threading

from recorder import Recorder, cores, queues, refused
from server import PATIENCE, eventually


def test_the_next_address_takes_over_with_what_ran_and_what_waited(serve, connect):
    first, second = serve(), serve(tcp=True)
    shim = connect(first, second).begin()
    shim.ask("a", "b", "c")
    shim.expect("start a on n", "start b on n")
    first.kill()
    shim.tasks["a"].release()
    shim.expect("start c on n")
    shim.expect_no_more()
    assert second.books() == {"b": "n", "c": "n"}


def test_a_victim_is_stopped_once_and_its_room_goes_to_the_preemptor(server, connect):
    config = queues("a", "owed, resources: {guaranteed: {vcore: 2}}")
    shim = connect(server, config=config).begin()
    shim.client.ask("app", "victim", cores(2))
    shim.expect("start victim on n")
    shim.client.ask("app", "older", cores(2))
    shim.client.add_application("urgent", user="bob", queue="root.owed")
    shim.ask("b", application="urgent", may_preempt=True)
    shim.expect("accepted urgent", "stop victim PREEMPTED")
    server.kill()
    server.start()
    shim.expect_no_more()
    assert server.books() == {"victim": "n"}
    shim.tasks["victim"].release()
    shim.expect("start b on n")


def test_the_last_accepted_configuration_is_kept(server, connect):
    shim = connect(server).begin()
    shim.client.configure(queues("a", "c"))
    with refused("INVALID_ARGUMENT", "b a d"):
        shim.client.configure(queues("b a d"))
    server.kill()
    server.start()
    shim.client.add_application("late", user="bob", queue="root.c")
    shim.expect("accepted late")


def test_a_configuration_made_with_no_server_is_applied_when_one_answers(server, connect, caplog):
    shim = connect(server, call_timeout=2).begin()
    server.kill()
    for name in ("c", "b a d"):
        with refused("UNAVAILABLE", "stays queued"):
            shim.client.configure(queues(name))
    # The second server has the queue from `open`, since the request is handled.
    for name in ("first", "second"):
        server.start()
        shim.client.add_application(name, user="bob", queue="root.c")
        shim.expect(f"accepted {name}")
        server.kill()
    assert "refused a configuration that was queued" in caplog.text


def test_a_new_server_takes_the_answer_to_the_old_ones_proposal(server, connect):
    asked, gate = [], threading.Event()

    class Slow(Recorder):
        def predicate(self, candidate, allocate):
            asked.append(candidate.key)
            assert gate.wait(PATIENCE)
            self.client.configure(queues("a"))

    shim = connect(server, shim=Slow()).begin()
    shim.await_connection("OK")
    shim.ask("a")
    assert eventually(lambda: asked)
    server.kill()
    server.start()
    shim.await_connection("OK")
    gate.set()
    shim.expect("start a on n")
    shim.expect_no_more()
    assert (asked, server.books()) == (["a"], {"a": "n"})


def test_damaged_records_end_the_client_once_every_server_has_refused_them(serve, connect):
    first, second = serve(), serve()
    shim = connect(first, second).begin()
    second.kill()
    first.kill()
    shim.await_connection("UNAVAILABLE")
    session = shim.client._session
    with session.lock:
        session.checkpoint.records = dict.fromkeys(session.checkpoint.records, b"\xff" * 9)
    first.start()
    second.start()
    shim.expect("lost DATA_LOSS")
    assert first.address in shim.error.message
    assert second.address in shim.error.message
    connect(first).begin()


def test_a_full_log_refuses_all_but_releases_until_a_server_has_handled_it(server, connect):
    shim = connect(server, queue_bytes=1000).begin()
    shim.ask("a")
    shim.expect("start a on n")
    server.kill()
    shim.client.add_node("large", {}, attributes={"padding": "x" * 1000})
    with refused("RESOURCE_EXHAUSTED", "1000 bytes"):
        shim.ask("refused")
    shim.tasks["a"].release()
    server.start()
    shim.client.flush()
    shim.ask("b")
    shim.expect("accepted large", "start b on n")
    assert server.books() == {"b": "n"}


def test_a_shim_that_falls_behind_loses_the_connection_and_no_notice(server, connect):
    gate = threading.Event()

    class Slow(Recorder):
        def start(self, task):
            super().start(task)
            assert gate.wait(PATIENCE)

    shim = connect(server, shim=Slow(), queue_bytes=1000).begin()
    shim.ask("a")
    shim.expect("start a on n")
    names = [letter * 400 for letter in "xyz"]
    for name in names[:2]:
        shim.client.add_node(name, {})
        shim.client.flush()
    shim.client.add_node(names[2], {})
    shim.await_connection("RESOURCE_EXHAUSTED")
    gate.set()
    shim.expect(*(f"accepted {name}" for name in names))
    shim.expect_no_more()


def test_a_checkpoint_of_many_messages_is_restored(server, connect):
    shim = connect(server).begin()
    keys = [f"{i:0200}" for i in range(5000)]
    shim.client.update_node("n", cores(len(keys)))
    shim.ask(*keys)
    shim.expect(*(f"start {key} on n" for key in keys))
    server.kill()
    server.start()
    shim.expect_no_more()
    assert server.books() == dict.fromkeys(keys, "n")
