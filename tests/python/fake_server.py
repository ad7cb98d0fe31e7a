"""The server's end of the stream, which a test plays by hand."""

import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
from server import PATIENCE

from berth._wire import shim_pb2 as wire


class Call:
    def __init__(self, messages):
        self.requests = queue.SimpleQueue()
        self.responses = queue.SimpleQueue()
        self.pinged = threading.Event()
        threading.Thread(target=self._read, args=[messages], daemon=True).start()
        self.open = self.next().open

    def _read(self, messages):
        try:
            for data in messages:
                if not data:
                    self.pinged.set()
                for request in wire.SessionRequest.FromString(data).requests:
                    self.requests.put(request)
        except grpc.RpcError:
            pass
        self.hang_up()

    def next(self):
        return self.requests.get(timeout=PATIENCE)

    def send(self, *notices):
        self.responses.put(wire.SessionResponse(notices=notices).SerializeToString())

    def commit(self, handled, answered=0, **notice):
        """Sends one notice, if its kind is given, and an empty commit."""
        notices = [wire.Notice(handled=handled, **notice)] if notice else []
        self.send(*notices, wire.Notice(handled=handled, answered=answered, commit={}))

    def hang_up(self, code=grpc.StatusCode.UNAVAILABLE, message="gone"):
        self.responses.put((code, message))


class FakeServer:
    """Answers `open`, and hands each call to the test."""

    def __init__(self, checkpoints=True):
        self._checkpoints = checkpoints
        self._calls = queue.SimpleQueue()
        methods = {"Session": grpc.stream_stream_rpc_method_handler(self._serve)}
        handler = grpc.method_handlers_generic_handler("berth.v1.Shim", methods)
        self._server = grpc.server(ThreadPoolExecutor(4), [handler])
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()

    def _serve(self, messages, context):
        call = Call(messages)
        call.send(wire.Notice(opened={}, checkpoints=self._checkpoints))
        self._calls.put(call)
        while isinstance(response := call.responses.get(), bytes):
            yield response
        context.abort(*response)

    def accept(self):
        return self._calls.get(timeout=PATIENCE)

    def remove(self):
        self._server.stop(0).wait()
