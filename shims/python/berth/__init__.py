"""Connects a resource manager to the Berth scheduler. docs/python.md is the manual."""

from berth._client import Client
from berth._errors import Code, Error
from berth._options import Options, Tls
from berth._shim import Candidate, Rejection, Shim
from berth._task import Stop, Task
from berth._wire.si_pb2 import EventRecord

__all__ = [
    "Candidate",
    "Client",
    "Code",
    "Error",
    "EventRecord",
    "Options",
    "Rejection",
    "Shim",
    "Stop",
    "Task",
    "Tls",
]
