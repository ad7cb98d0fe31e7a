"""Two servers are killed and frozen at random moments, under load. BERTH_SEED picks others."""

import json
import queue
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from load import OVERSIZE_CORES, QUEUES, Load, PickyLoad
from server import PATIENCE, SEED, eventually

import berth

KILLS, FREEZES = 50, 2


class Sessions:
    """Knows which address has the session."""

    def __init__(self):
        self.opened = queue.SimpleQueue()
        self.latest = None
        self.faults = []

    def note(self, address, error):
        if error is None:
            self.latest = address
            self.opened.put(address)
        elif error.code is not berth.Code.UNAVAILABLE:
            self.faults.append(error)

    def await_next(self, load):
        assert eventually(lambda: load.error or not self.opened.empty())
        if load.error:
            raise load.error
        while not self.opened.empty():
            self.opened.get(timeout=PATIENCE)


@pytest.mark.parametrize("kind", [Load, PickyLoad])
def test_fifty_kills_and_two_freezes_go_unnoticed(serve, connect, cleanup, kind):
    servers = {server.address: server for server in (serve(), serve())}
    load, sessions = kind(SEED), Sessions()
    load.note_connection = sessions.note
    connect(*servers.values(), shim=load, config=QUEUES, silence_limit=2.5).begin()
    resting, done = threading.Event(), threading.Event()

    def drive():
        while not done.wait(0.005):
            load.step(more=not resting.is_set())

    driver = cleanup.enter_context(ThreadPoolExecutor(1)).submit(drive)
    cleanup.callback(done.set)
    lots = random.Random(SEED)
    sessions.await_next(load)
    for freezes in lots.sample([False] * KILLS + [True] * FREEZES, KILLS + FREEZES):
        victim = servers[sessions.latest]
        other = next(server for server in servers.values() if server is not victim)
        # Half of the time, the other one is down until after the kill.
        if freezes or lots.randrange(2):
            other.start()
        # A quarter fall within the restore, or just after it.
        time.sleep(lots.uniform(0, lots.choice([0.004, 0.4, 0.4, 0.4])))
        if freezes:
            victim.process.send_signal(signal.SIGSTOP)
            sessions.await_next(load)
            victim.process.send_signal(signal.SIGCONT)
        else:
            victim.kill()
            other.start()
            sessions.await_next(load)
    resting.set()

    def both_books():
        server = servers[sessions.latest]
        return (*load.books(), OVERSIZE_CORES), (server.books(), set(), server.pending_cores())

    def agree():
        ours, theirs = both_books()
        return ours == theirs

    eventually(lambda: load.error or driver.done() or agree())
    done.set()
    driver.result()
    assert load.error is None
    ours, theirs = both_books()
    assert ours == theirs, json.dumps(servers[sessions.latest].get("applications/active"))
    assert len(ours[0]) == 3
    assert not sessions.faults
    print(dict(load.counts))
    assert all(load.counts[name] for name in ("PREEMPTED", "REPLACED", "cancelled"))
    assert bool(load.counts["refused"]) == (kind is PickyLoad)
