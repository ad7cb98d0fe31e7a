"""A shim that turns what it hears into lines."""

import contextlib
import queue

import pytest
from server import PATIENCE

import berth


def cores(count):
    return {"vcore": count * 1000}


def queues(*leaves):
    """Each leaf is a name, and then any further keys in YAML."""
    listed = ", ".join(f"{{name: {leaf}}}" for leaf in leaves)
    root = f'name: root, submitacl: "*", properties: {{preemption.delay: 10ms}}, queues: [{listed}]'
    return f"partitions: [{{name: default, queues: [{{{root}}}]}}]"


@contextlib.contextmanager
def refused(code, words):
    with pytest.raises(berth.Error) as caught:
        yield
    assert caught.value.code.name == code, caught.value
    assert words in caught.value.message


class Recorder(berth.Shim):
    def __init__(self):
        self.lines = queue.SimpleQueue()
        self.tasks = {}
        # "OK", or the name of a code.
        self.connections = queue.SimpleQueue()
        self.client = self.error = self.rejection = None

    def start(self, task):
        self.tasks[task.key] = task
        self.lines.put(f"start {task.key} on {task.node}")

    def stop(self, task, message):
        self.lines.put(f"stop {task.key} {task.stopping.name}")

    def accepted(self, kind, name):
        self.lines.put(f"accepted {name}")

    def rejected(self, rejection):
        self.rejection = rejection
        self.lines.put(f"rejected {rejection.kind} {rejection.name}")

    def lost(self, error):
        self.error = error
        self.lines.put(f"lost {error.code.name}")

    def note_connection(self, address, error):
        self.connections.put(error.code.name if error else "OK")

    def await_connection(self, wanted):
        while self.connections.get(timeout=PATIENCE) != wanted:
            pass

    def expect(self, *lines):
        for line in lines:
            assert self.lines.get(timeout=PATIENCE) == line

    def expect_no_more(self):
        """Notices keep their order, so any other would come before this answer."""
        self.client.add_node("probe", {}, drained=True)
        self.client.remove_node("probe")
        self.expect("accepted probe")

    def begin(self):
        """Adds a node n of two cores, and an application app."""
        self.client.add_node("n", cores(2))
        self.client.add_application("app", user="alice", queue="root.a")
        self.expect("accepted n", "accepted app")
        return self

    def ask(self, *keys, application="app", **arguments):
        for key in keys:
            self.client.ask(application, key, cores(1), **arguments)
