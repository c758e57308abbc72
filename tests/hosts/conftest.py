import contextlib
import os
import time
from pathlib import Path

import pytest

from tests.agent.playing import SHOP

TESTS = {
    "conftest.py": "",
    "tests/test_pay.py": "from shop import pay\n\n\ndef test_pay():\n    assert pay.text.WIDTH\n",
    "tests/test_red.py": "def test_red():\n    assert False\n",
    "api/test_api.py": "def test_api():\n    assert True\n",
    ".gitignore": "__pycache__/\n",
}


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with contextlib.suppress(OSError):
            if Path(os.readlink(link)).is_relative_to(folder):
                found.append(link.with_name("cmdline").read_text())
    return found


@pytest.fixture
def host(request, tmp_path_factory):
    """The real program in a small project. Afterwards nothing may be left running there."""
    program = request.param(tmp_path_factory.mktemp("h").resolve())  # short, for the sockets in it
    program.repo.write(SHOP | TESTS).commit()
    yield program
    program.kg("resident", "stop")
    deadline = time.monotonic() + 60
    while (left := processes_in(program.folder)) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not left
    assert not list(program.repo.root.glob(".world-model/hook-faults.log"))
