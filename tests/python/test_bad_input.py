"""Mistakes get an error that names the cause, and spoil nothing."""

import pytest
from recorder import Recorder, cores, refused

import berth


@pytest.mark.parametrize(
    ("addresses", "words"),
    [
        ([], "at least one address"),
        ("", "'' is neither HOST:PORT nor unix:PATH"),
        (["localhost"], "'localhost' is neither"),
        (["127.0.0.1:99999"], "'127.0.0.1:99999' is neither"),
        (["unix:"], "'unix:' is neither"),
        ([3333], "3333 is neither"),
    ],
)
def test_a_bad_address_is_named(addresses, words):
    with refused("INVALID_ARGUMENT", words):
        berth.Client(addresses, "rm", Recorder())


@pytest.mark.parametrize(
    "option",
    [
        {"call_timeout": 0},
        {"silence_limit": float("inf")},
        {"max_backoff": "1"},
        {"queue_bytes": -1},
    ],
)
def test_a_bad_option_is_named(option):
    with refused("INVALID_ARGUMENT", *option):
        berth.Options(**option)


def test_a_bad_registration_says_why(server, connect):
    with refused("INVALID_ARGUMENT", "subclass of berth.Shim"):
        berth.Client(server.address, "rm", Recorder)
    with refused("INVALID_ARGUMENT", "resource manager '' needs a name"):
        berth.Client(server.address, "", Recorder())
    with refused("INVALID_ARGUMENT", "partitions"):
        connect(server, config="partitions: 7")


def test_with_no_server_registering_and_flushing_time_out(server, connect):
    shim = connect(server, call_timeout=2)
    server.kill()
    shim.client.add_node("n", {})
    with refused("UNAVAILABLE", "stay queued"):
        shim.client.flush()
    with refused("UNAVAILABLE", f"cannot register within 0.2 s at {server.address}: "):
        connect(server, call_timeout=0.2)


def test_a_bad_request_is_not_queued(server, connect):
    shim = connect(server).begin()
    client = shim.client
    for words, call in [
        ("'a' has a bad argument: vcore is 0.5", lambda: client.ask("app", "a", {"vcore": 0.5})),
        ("memory is -1", lambda: client.add_node("z", {"memory": -1})),
        ("vcore is '1'", lambda: client.update_node("n", {"vcore": "1"})),
        ("the ask 'a' has a bad argument", lambda: client.ask("app", "a", 1)),
        ("the ask 'a' has a bad argument", lambda: shim.ask("a", tags={"count": 1})),
        ("the ask 'a' has a bad argument", lambda: shim.ask("a", priority=1 << 40)),
        ("the node '\\udcff' has a bad argument", lambda: client.add_node("\udcff", {})),
        ("the ask '' needs a name", lambda: client.cancel("app", "")),
        ("the application None needs a name", lambda: client.remove_application(None)),
        ("groups is the string", lambda: client.add_application("b", user="bob", groups="staff")),
        ("node is empty", lambda: client.replay("app", "a", cores(1), node="")),
        ("limit of 64 MiB", lambda: shim.ask("a", tags={"large": "x" * (64 << 20)})),
    ]:
        with refused("INVALID_ARGUMENT", words):
            call()
    shim.expect_no_more()


def test_what_berth_rejects_comes_with_its_reason(server, connect):
    shim = connect(server).begin()
    shim.client.add_node("n", cores(1))
    shim.client.add_application("astray", user="bob", queue="root.missing")
    shim.ask("a", application="astray")
    shim.expect("rejected node n", "rejected application astray", "rejected ask a")
    assert shim.rejection.application == "astray"
    assert "astray" in shim.rejection.reason


def test_a_closed_client_takes_no_request(server, connect):
    shim = connect(server).begin()
    shim.client.close()
    with refused("FAILED_PRECONDITION", "the client was closed"):
        shim.ask("a")
