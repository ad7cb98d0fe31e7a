"""usage: process_shim.py ADDRESS[,ADDRESS]... CORES[+GPUS] COMMAND..."""

import os
import queue
import re
import shlex
import subprocess
import sys
import threading

import berth

GPU = "nvidia.com/gpu"


class Processes(berth.Shim):
    def __init__(self, commands: list[str]) -> None:
        self.commands = {f"task-{i}": shlex.split(line) for i, line in enumerate(commands, 1)}
        self.children: dict[str, subprocess.Popen[bytes]] = {}
        self.results: queue.Queue[int | str] = queue.Queue()

    def start(self, task: berth.Task) -> None:
        env = dict(os.environ)
        if GPU in task.devices:
            env["CUDA_VISIBLE_DEVICES"] = ",".join(map(str, task.devices[GPU]))
        self.children[task.key] = subprocess.Popen(self.commands[task.key], env=env)
        threading.Thread(target=self.watch, args=[task]).start()

    def watch(self, task: berth.Task) -> None:
        status = self.children[task.key].wait()
        task.release()
        self.results.put(status)

    def stop(self, task: berth.Task, message: str) -> None:
        self.children[task.key].terminate()

    def rejected(self, rejection: berth.Rejection) -> None:
        self.results.put(str(rejection))

    def lost(self, error: berth.Error) -> None:
        self.results.put(str(error))


if len(sys.argv) < 4 or not (size := re.fullmatch(r"(0*[1-9]\d*)(?:\+(\d+))?", sys.argv[2])):
    sys.exit(__doc__)
cores, gpus = map(int, size.groups("0"))
shim, failures = Processes(sys.argv[3:]), 0
with berth.Client(sys.argv[1].split(","), "processes", shim) as client:
    devices = {"berth.io/devices": f"{GPU}={gpus}"}
    client.add_node("localhost", {"vcore": 1000 * cores, GPU: gpus}, attributes=devices)
    client.add_application("commands", user="example", tags={"namespace": "processes"})
    for key in shim.commands:
        client.ask("commands", key, {"vcore": 1000, GPU: min(gpus, 1)})
    for _ in shim.commands:
        if isinstance(result := shim.results.get(), str):
            sys.exit(result)
        failures += result != 0
    client.flush()
sys.exit(f"{failures} of the commands failed" if failures else 0)
