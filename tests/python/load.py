"""A shim that keeps a small cluster full of short tasks, of bursts that preempt them, and of gangs.

It has no recovery of its own, and fails on hearing anything that a scheduler which never fails
would not say.
"""

import collections
import dataclasses
import itertools
import math
import random
import threading
import time

from recorder import Recorder, cores, queues

import berth

NODES, NODE_CORES = 6, 8
OVERSIZE_CORES = 99
"""Of the one ask that fits no node."""
QUEUES = queues(
    "low",
    "high, resources: {guaranteed: {vcore: 16}}",
    "gangs, resources: {guaranteed: {vcore: 12}}",
    "services, resources: {guaranteed: {vcore: 8}}",
)


@dataclasses.dataclass
class Work:
    application: str
    cores: int
    seconds: float
    task: berth.Task | None = None
    ends: float = math.inf


class Load(Recorder):
    def __init__(self, seed):
        super().__init__()
        self.lock = threading.RLock()
        self.random = random.Random(seed)
        self.serials = itertools.count()
        self.next_burst = 0
        # By key, which is never used twice.
        self.work = {}
        # How many real members of each have yet to end.
        self.gangs = {}
        self.unanswered = set()
        self.states = {}
        self.counts = collections.Counter()

    def begin(self):
        with self.lock:
            for i in range(NODES):
                self.unanswered.add(f"node-{i}")
                self.client.add_node(f"node-{i}", cores(NODE_CORES))
            for name in ("low", "high", "services"):
                self.unanswered.add(name)
                self.client.add_application(name, user="alice", queue=f"root.{name}")
            for size in (1, 2, 3, OVERSIZE_CORES):
                self.add(Work("services", size, math.inf))

    def add(self, work, **arguments):
        key = f"task-{next(self.serials)}"
        self.work[key] = work
        self.client.ask(work.application, key, cores(work.cores), may_preempt=True, **arguments)

    def step(self, more):
        """Ends the tasks that are due, and with `more` asks for new ones."""
        with self.lock:
            now, between = time.monotonic(), self.random.uniform
            for key in [key for key, work in self.work.items() if work.ends <= now]:
                if key in self.work:
                    self.end(key)
            if not more:
                return
            counts = collections.Counter(work.application for work in self.work.values())
            for _ in range(40 - counts["low"]):
                self.add(Work("low", self.random.randint(1, 2), between(0.1, 0.9)))
            if self.random.randrange(10) == 0:
                key = self.random.choice(
                    [k for k, w in self.work.items() if w.application == "low"]
                )
                if self.client.cancel("low", key):
                    assert self.work.pop(key).task is None
                    self.counts["cancelled"] += 1
            if not counts["high"] and now > self.next_burst:
                self.next_burst = now + 0.3
                for _ in range(4):
                    self.add(Work("high", self.random.randint(1, 4), between(0.02, 0.1)))
            if len(self.gangs) < 2:
                self.add_gang(f"gang-{next(self.serials)}", self.random.randint(2, 5))

    def add_gang(self, name, size):
        self.gangs[name] = size
        self.unanswered.add(name)
        self.client.add_application(name, user="bob", queue="root.gangs", gang=cores(size))
        for _ in range(size):
            self.add(Work(name, 1, math.inf), task_group="members", placeholder=True)

    def end(self, key):
        task = self.work.pop(key).task
        task.release()
        name = task.application
        if name in self.gangs and not task.placeholder:
            self.gangs[name] -= 1
            if not self.gangs[name]:
                # A real ask that was placed elsewhere leaves its placeholder behind.
                self.work = {k: w for k, w in self.work.items() if w.application != name}
                del self.gangs[name]
                self.client.remove_application(name)

    def books(self):
        """Returns the node of each key, and what is still to be placed, ended or answered."""
        with self.lock:
            books = {key: work.task.node for key, work in self.work.items() if work.task}
            return books, self.unanswered | {
                f"{work.application}/{key}"
                for key, work in self.work.items()
                if work.application != "services" or not (work.task or work.cores == OVERSIZE_CORES)
            }

    def refuses(self, application, key, node):
        return False

    def start(self, task):
        with self.lock:
            work = self.work.get(task.key)
            assert work, f"{task} starts after its end"
            assert work.task is None, f"{task} starts twice"
            assert not self.refuses(task.application, task.key, task.node)
            work.task, work.ends = task, time.monotonic() + work.seconds
            self.counts["started"] += 1
            running = [one for one in self.work.values() if one.task]
            used = sum(one.cores for one in running if one.task.node == task.node)
            assert used <= NODE_CORES, f"{task} overfills its node"
            members = sum(one.application == task.application for one in running)
            if task.placeholder and members == self.gangs[task.application]:
                for _ in range(members):
                    seconds = self.random.uniform(0.01, 0.08)
                    self.add(Work(task.application, 1, seconds), task_group="members")

    def stop(self, task, message):
        with self.lock:
            self.counts[task.stopping.name] += 1
            # It may have ended since the client made this call.
            if work := self.work.get(task.key):
                work.ends = time.monotonic() + self.random.uniform(0, 0.02)

    def accepted(self, kind, name):
        with self.lock:
            self.unanswered.remove(name)

    def rejected(self, rejection):
        raise AssertionError(rejection)

    def application_changed(self, application, state, message):
        before = self.states.get(application)
        assert before != state
        assert (before is None) == (state == "Accepted")
        self.states[application] = state


class PickyLoad(Load):
    """A quarter of its asks refuse a third of the nodes."""

    def refuses(self, application, key, node):
        picky = application in ("low", "high") and int(key.removeprefix("task-")) % 4 == 0
        return picky and node < "node-2"

    def predicate(self, candidate, allocate):
        if not self.refuses(candidate.application, candidate.key, candidate.node):
            return None
        with self.lock:
            self.counts["refused"] += 1
        return "tainted"
