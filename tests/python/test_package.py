"""What pip installs."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from server import PATIENCE, ROOT

SOURCE = ROOT / "shims/python"


def run(*command, **keywords):
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True, timeout=2 * PATIENCE, **keywords
    ).stdout


def test_the_installed_package_is_typed_and_runs_the_example(server, tmp_path):
    # pip builds in the directory that it is given. The dependencies are those at hand.
    copy = shutil.copytree(SOURCE, tmp_path / "source", ignore=shutil.ignore_patterns("build"))
    run(sys.executable, "-m", "venv", "--system-site-packages", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    run(python, "-m", "pip", "install", "--no-index", "--no-build-isolation", copy)
    shutil.rmtree(copy)

    example = SOURCE / "examples/process_shim.py"
    assert run(python, "-I", example, server.address, "1", "echo placed") == "placed\n"
    package = Path(run(python, "-I", "-c", "import berth; print(berth.__path__[0])").strip())
    assert package.is_relative_to(tmp_path / "venv")
    assert (package / "py.typed").exists()
    assert (package / "_wire/si_pb2.pyi").exists()


def test_the_messages_are_those_of_the_schema(tmp_path):
    run(SOURCE / "generate.sh", tmp_path)
    written = list(tmp_path.glob("berth/_wire/*"))
    assert len(written) == 4
    for file in written:
        committed = SOURCE / file.relative_to(tmp_path)
        assert committed.read_text() == file.read_text(), "run shims/python/generate.sh"


def test_the_version_is_the_projects():
    version = re.search(r"project\(Berth VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert f'version = "{version}"' in (SOURCE / "pyproject.toml").read_text()
