"""shims/python/examples/process_shim.py, with real child processes."""

import os
import random
import subprocess
import sys
import time

import pytest
from recorder import queues
from server import PATIENCE, ROOT, SEED, eventually

EXAMPLE = ROOT / "shims/python/examples/process_shim.py"


@pytest.fixture
def launch(cleanup, tmp_path):
    def start(*arguments):
        shim = subprocess.Popen(
            [sys.executable, "-B", EXAMPLE, *arguments],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(ROOT / "shims/python")},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        cleanup.enter_context(shim)
        cleanup.callback(shim.kill)
        return shim

    return start


def finish(shim):
    output, errors = shim.communicate(timeout=PATIENCE)
    return shim.returncode, output, errors


def test_the_manual_shows_the_whole_file():
    assert f"```python\n{EXAMPLE.read_text()}```" in (ROOT / "docs/shims.md").read_text()


def test_one_core_runs_the_commands_in_turn(server, launch):
    shim = launch(server.address, "1", "sh -c 'sleep 0.2; echo first'", "echo second")
    assert finish(shim)[:2] == (0, "first\nsecond\n")
    assert server.books() == {}


def test_commands_that_run_together_see_different_gpus(server, launch):
    commands = [f"sh -c 'echo {name} $CUDA_VISIBLE_DEVICES; sleep 0.5'" for name in "ab"]
    status, output, _ = finish(launch(server.address, "4+2", *commands))
    assert (status, sorted(output.splitlines())) == (0, ["a 0", "b 1"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["1", "false", "true"], "1 of the commands failed"),
        (["1", "./missing"], "No such file or directory"),
        (["0", "true"], "usage:"),
        (["1"], "usage:"),
    ],
)
def test_a_failure_is_named(server, launch, arguments, words):
    status, _, errors = finish(launch(server.address, *arguments))
    assert status == 1
    assert words in errors


def test_a_child_that_berth_asks_back_is_terminated(serve, launch, tmp_path):
    config = queues("processes, properties: {berth.io/time-limit: 1s}").replace(
        "name: default,", "name: default, placementrules: [{name: tag, value: namespace}],"
    )
    (tmp_path / "queues.yaml").write_text(config)
    server = serve("--queues", tmp_path / "queues.yaml")
    status, output, errors = finish(launch(server.address, "1", "sleep 100", "echo next"))
    assert (status, output) == (1, "next\n")
    assert "1 of the commands failed" in errors


def test_each_command_runs_once_while_servers_are_killed(serve, launch, tmp_path):
    servers, count = [serve(), serve()], 200
    # Three directories stand for the cores. A fourth child would find none free.
    script = (
        "for core in a b c none; do mkdir $core 2>/dev/null && break; done; "
        "echo $0 $core >>ran; sleep 0.05; rmdir $core"
    )
    commands = [f"sh -c '{script}' {i}" for i in range(count)]
    shim = launch(",".join(server.address for server in servers), "3", *commands)
    assert eventually((tmp_path / "ran").exists)
    lots, kills = random.Random(SEED), 0
    while shim.poll() is None and kills < 30:
        time.sleep(lots.uniform(0, 0.2))
        servers[kills % 2].kill()
        servers[kills % 2].start()
        kills += 1
    status, _, errors = finish(shim)
    assert status == 0, errors
    assert "no session with Berth" in errors
    runs = [line.split() for line in (tmp_path / "ran").read_text().splitlines()]
    assert sorted(int(number) for number, _ in runs) == list(range(count))
    assert "none" not in {core for _, core in runs}
