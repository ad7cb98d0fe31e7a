"""What the client sends, and what it makes of notices that a real server would not send at will."""

import grpc
import pytest
from recorder import Recorder, refused
from server import PATIENCE

from berth._reporter import Reporter
from berth._request_log import MESSAGE_BYTES
from berth._wire import shim_pb2 as wire
from berth._wire import si_pb2 as si


class Agreeing(Recorder):
    def predicate(self, candidate, allocate):
        return None


def placed(key):
    return {"applicationID": "app", "allocationKey": key, "nodeID": "n"}


def accepted(node):
    return {"accepted": [{"nodeID": node}]}


@pytest.fixture
def fake(serve):
    return serve(fake=True)


def first_call(fake):
    call = fake.accept()
    assert call.next().restore == wire.Restore(last=True)
    return call


def test_only_what_the_shim_overrides_is_asked_for(fake, connect):
    connect(fake)
    plain = fake.accept().open
    assert plain.checkpoints
    assert not any([plain.predicates, plain.assumptions, plain.events, plain.scheduling_states])
    connect(fake, shim=Agreeing())
    assert fake.accept().open.predicates


def test_an_idle_client_pings_and_leaves_a_silent_server(fake, connect):
    connect(fake, silence_limit=3)
    first = first_call(fake)
    assert first.pinged.wait(PATIENCE)
    second = first_call(fake)
    assert (second.open.incarnation, second.open.attempt) == (first.open.incarnation, 2)


def test_a_server_without_checkpoints_is_refused_and_the_next_is_tried(fake, serve, connect):
    old = serve(fake=True, checkpoints=False)
    with refused("UNIMPLEMENTED", "upgrade Berth's servers"):
        connect(old)
    connect(old, fake)
    first_call(fake)


def test_a_break_drops_half_a_commit_and_the_log_is_sent_again_unchanged(fake, connect):
    shim = connect(fake, shim=Agreeing())
    call = first_call(fake)
    shim.client.add_node("n", {})
    call.next()
    large = bytes(MESSAGE_BYTES)
    call.send(
        wire.Notice(nodes=accepted("n")),
        wire.Notice(proposal={"id": 1, "members": [placed("a")]}),
        wire.Notice(commit={"put": [{"id": 1, "bytes": large}, {"id": 2}], "more": True}),
    )
    call.send(wire.Notice(handled=1, commit={"erase": [2, 3], "put": [{"id": 3, "bytes": large}]}))
    shim.expect("accepted n", "start a on n")
    shim.client.add_node("z", {})
    unhandled = [call.next(), call.next()]
    call.send(
        wire.Notice(nodes=accepted("never heard of")),
        wire.Notice(handled=2, answered=1, commit={"clear": True, "more": True}),
    )
    call.hang_up()

    call = fake.accept()
    one, two = call.next().restore, call.next().restore
    assert sorted(record.id for record in [*one.records, *two.records]) == [1, 3]
    assert (one.last, two.last, two.handled, two.answered, two.sent) == (False, True, 1, 0, 2)
    assert [call.next(), call.next()] == unhandled
    call.send(
        wire.Notice(nodes=accepted("z")), wire.Notice(handled=2, answered=1, commit={"clear": True})
    )
    shim.expect("accepted z")
    call.hang_up()

    call = fake.accept()
    assert call.next().restore == wire.Restore(last=True, handled=2, answered=1, sent=2)
    shim.client.add_node("next", {})
    assert call.next().nodes.nodes[0].nodeID == "next"


def test_an_answer_outlasts_a_commit_that_has_not_handled_it(fake, connect):
    connect(fake, shim=Agreeing())
    call = first_call(fake)
    call.commit(0, proposal={"id": 1, "members": [placed("a")]})
    answer = call.next()
    call.commit(0, proposal={"id": 2, "members": [placed("b")]})
    call.next()
    call.hang_up()
    call = first_call(fake)
    assert call.next() == answer


@pytest.mark.parametrize("keys", ["a", "ab"])
def test_the_answer_goes_before_the_requests_that_a_placement_causes(fake, connect, keys):
    class Hasty(Agreeing):
        def start(self, task):
            task.take_back()

    connect(fake, shim=Hasty())
    call = first_call(fake)
    call.commit(0, proposal={"id": 7, "members": [placed(key) for key in keys]})
    assert list(call.next().answers.answers) == [wire.Answer(id=7)]
    for key in keys:
        assert call.next().take_back.allocations[0].allocationKey == key


def test_a_member_that_an_earlier_one_rules_out_is_refused_alone(fake, connect):
    class Exclusive(Recorder):
        def predicate(self, candidate, allocate):
            return "taken" if self.tasks else None

    shim = connect(fake, shim=Exclusive())
    call = first_call(fake)
    call.commit(0, proposal={"id": 1, "members": [placed("a"), placed("b")]})
    refusals = [{"index": 1, "reason": "taken"}]
    assert call.next().answers.answers[0] == wire.Answer(
        id=1, refusals=refusals, partly_delivered=True
    )
    assert list(shim.tasks) == ["a"]


def test_the_proposal_of_a_cancelled_ask_is_refused(fake, connect):
    shim = connect(fake, shim=Agreeing())
    call = first_call(fake)
    shim.ask("a")
    shim.client.cancel("app", "a")
    call.next(), call.next()
    call.commit(1, proposal={"id": 1, "members": [placed("a")]})
    assert "cancelled" in call.next().answers.answers[0].refusals[0].reason
    assert not shim.tasks


@pytest.mark.parametrize("kind", [si.TIMEOUT, si.PREEMPTED_BY_SCHEDULER, si.PLACEHOLDER_REPLACED])
def test_news_that_comes_twice_is_told_once_and_confirmed_with_its_type(fake, connect, kind):
    shim = connect(fake)
    call = first_call(fake)
    release = {"applicationID": "app", "allocationKey": "a", "terminationType": kind}
    call.commit(0, allocations={"new": [placed("a")] * 2, "released": [release] * 2})
    call.commit(0, nodes=accepted("end"))
    shim.expect("start a on n")
    assert shim.lines.get(timeout=PATIENCE).startswith("stop a")
    shim.expect("accepted end")
    shim.tasks["a"].release()
    shim.tasks["a"].release()
    shim.client.add_node("next", {})
    assert call.next().allocations.releases.allocationsToRelease[0].terminationType == kind
    assert call.next().HasField("nodes")


def test_one_server_that_refuses_the_records_ends_nothing(fake, serve, connect):
    standby = serve(fake=True)
    shim = connect(fake, standby)
    for _ in range(3):
        first_call(fake).hang_up()
        first_call(standby).hang_up(grpc.StatusCode.DATA_LOSS, "of a later release")
    first_call(fake).commit(0, nodes=accepted("n"))
    shim.expect("accepted n")


def test_a_response_that_cannot_be_decoded_is_a_break(fake, connect):
    shim = connect(fake)
    first_call(fake).responses.put(b"\xff")
    shim.await_connection("INTERNAL")
    first_call(fake)


def test_reports_past_the_limit_cost_the_oldest_events_first():
    reporter, shim, heard = Reporter(250), Recorder(), []
    reporter.add_state(si.UpdateContainerSchedulingStateRequest(allocationKey="a"))
    for name in "123":
        reporter.add_events(wire.Events(records=[{"objectID": name, "message": "x" * 100}]))

    def events(records):
        heard.append(records[0].objectID)
        if heard[-1] == "3":
            reporter.close()

    shim.events = events
    shim.unschedulable = lambda application, key, reason: heard.append(key)
    reporter.run(shim)
    assert heard == ["a", "2", "3"]
