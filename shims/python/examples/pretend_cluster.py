"""usage: pretend_cluster.py ADDRESS FILE

Reports two nodes of eight GPUs, and pretends to run the jobs in FILE until it is stopped.
Each line is NAME QUEUE GPUS [PRIORITY]. Add a line to submit a job, and delete it to end the job.
"""

import re
import sys
import time
from pathlib import Path

import berth

GPU = "nvidia.com/gpu"
JOB = re.compile(r"\s*(\S+)\s+(\S+)\s+([1-9]\d{0,3})(?:\s+(-?\d{1,9}))?\s*")


class PretendCluster(berth.Shim):
    def __init__(self) -> None:
        self.priorities: dict[str, int] = {}
        self.lines: list[str] = []

    def ask(self, job: str, key: str) -> None:
        client.ask(job, key, {GPU: 1}, priority=self.priorities.get(job, 0), may_preempt=True)

    def follow(self, lines: list[str]) -> None:
        for line in self.lines:
            if line not in lines and (job := JOB.fullmatch(line)):
                client.remove_application(job[1])
        for line in lines:
            if line not in self.lines and line.strip():
                self.submit(line)
        self.lines = lines

    def submit(self, line: str) -> None:
        if not (job := JOB.fullmatch(line)):
            print(f"{line!r} is not NAME QUEUE GPUS [PRIORITY]", file=sys.stderr)
            return
        name, queue, gpus, priority = job.groups("0")
        self.priorities[name] = int(priority)
        client.add_application(name, user="example", queue=queue)
        for task in range(1, int(gpus) + 1):
            self.ask(name, f"{name}-{task}")

    def start(self, task: berth.Task) -> None:
        """A real shim would start a process here."""

    def stop(self, task: berth.Task, message: str) -> None:
        task.release()
        if task.stopping == berth.Stop.PREEMPTED:
            self.ask(task.application, task.key)


if len(sys.argv) != 3:
    sys.exit(__doc__)
cluster, jobs = PretendCluster(), Path(sys.argv[2])
jobs.touch()
with berth.Client([sys.argv[1]], "pretend", cluster) as client:
    for node in ("gpu-1", "gpu-2"):
        client.add_node(node, {GPU: 8}, attributes={"berth.io/devices": f"{GPU}=8"})
    while True:
        cluster.follow(jobs.read_text().splitlines())
        time.sleep(0.2)
