import contextlib

import pytest
from fake_server import FakeServer
from recorder import Recorder, queues
from server import Server

import berth


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(cleanup):
    def start(*arguments, fake=False, **keywords):
        server = (FakeServer if fake else Server)(*arguments, **keywords)
        cleanup.callback(server.remove)
        return server

    return start


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def connect(cleanup):
    """Registers a shim as "rm", and returns it. Further keywords are options."""

    def register(*servers, shim=None, config=None, **options):
        shim = shim or Recorder()
        options = berth.Options(max_backoff=0.1, on_connection=shim.note_connection, **options)
        addresses = [server.address for server in servers]
        shim.client = cleanup.enter_context(
            berth.Client(addresses, "rm", shim, config=config or queues("a"), options=options)
        )
        return shim

    return register
