"""Follows docs/tutorial.md, and compares what its commands print with what it shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

from server import PROGRAM, ROOT, eventually

BLOCKS = re.findall(r"```(sh|console)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)


def without_times(text):
    return " ".join(re.sub(r"\b(\d+\.\d+|(\d+m)?\d+s)\b", "N", text).split())


def matches(shown, printed):
    pattern = ".*".join(re.escape(without_times(part)) for part in shown.split("…"))
    return re.fullmatch(pattern, without_times(printed))


def test_each_command_prints_what_the_page_shows(serve, cleanup, tmp_path):
    env = {**os.environ, "PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}"}

    def run(script):
        return subprocess.run(
            ["bash", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True
        )

    def check(command, shown):
        """Only a command that shows something is run again."""
        done = run(command)
        if shown:
            eventually(lambda: matches(shown, done.stdout) or matches(shown, run(command).stdout))
            done = run(command)
        assert done.returncode == 0, (command, done.stderr)
        assert matches(shown, done.stdout), (command, done.stdout)

    (_, write_queues), (_, start), *steps = BLOCKS
    check(write_queues, "queues.yaml is valid: 1 partition, 3 queues")
    # The same two programs, but not on the default ports.
    assert "berth serve --queues queues.yaml" in start
    server = serve("--queues", tmp_path / "queues.yaml")
    (tmp_path / "data").symlink_to(server.directory)
    env |= {"BERTH_SERVER": server.http, "PYTHONPATH": str(ROOT / "shims/python")}
    script = ROOT / re.search(r"shims/\S+\.py", start)[0]
    cluster = subprocess.Popen(
        [sys.executable, "-B", script, server.address, "jobs.txt"], cwd=tmp_path, env=env
    )
    cleanup.enter_context(cluster)
    cleanup.callback(cluster.kill)

    commands = [step.partition("\n") for _, block in steps for step in block.split("$ ")[1:]]
    assert len(commands) > 15
    for command, _, shown in commands:
        check(command, shown)
