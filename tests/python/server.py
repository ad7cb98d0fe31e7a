"""A real `berth serve`."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
import urllib.error
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("BERTH_PROGRAM", ROOT / "build/release/bin/berth")
PATIENCE = 60
"""Seconds after which a test takes what has not happened for a failure."""
SEED = int(os.environ.get("BERTH_SEED", "1"))


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


class Server:
    """It comes back at the address where it was."""

    def __init__(self, *arguments, tcp=False):
        # pytest's own directories can be too long for a socket's path.
        self.directory = tempfile.mkdtemp(prefix="berth-")
        self.address = "127.0.0.1:0" if tcp else f"unix:{self.directory}/grpc"
        self.arguments = ["--http", "127.0.0.1:0", "--data-dir", self.directory, *arguments]
        self.process = None
        self.start()

    def start(self):
        """Does nothing if it runs."""
        if self.process:
            return
        self.process = subprocess.Popen(
            [PROGRAM, "serve", "--grpc", self.address, *self.arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        seen = []
        for line in self.process.stdout:
            before, found, self.http = line.strip().partition(", http ")
            if found:
                self.address = before.split()[-1]
                threading.Thread(target=_relay, args=[self.process.stdout], daemon=True).start()
                return
            seen.append(line)
        raise AssertionError(f"the server did not start: {seen}")

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def remove(self):
        self.kill()
        shutil.rmtree(self.directory)

    def get(self, route, partition="default"):
        """Returns None if the partition does not exist."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        url = f"http://{self.http}/ws/v1/partition/{partition}/{route}"
        try:
            with opener.open(url, timeout=PATIENCE) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            if error.code == 404:
                return None
            raise

    def books(self, partition="default"):
        """Returns the node of each allocation's key."""
        return {
            allocation["allocationKey"]: node["nodeID"]
            for node in self.get("nodes", partition) or []
            for allocation in node.get("allocations") or []
        }

    def pending_cores(self):
        return ((self.get("queues") or {}).get("pendingResource") or {}).get("vcore", 0) // 1000


def _relay(log):
    """pytest shows this with a failure."""
    with log:
        for line in log:
            if " info " not in line.lower().replace("[", " ").replace("]", " "):
                print("server:", line, end="")
