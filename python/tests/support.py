"""What the tests share. They run the real binary: the installed package's, or $JACKPOT_BINARY."""

import contextlib
import os
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from collections.abc import Callable
from pathlib import Path

TIMEOUT = 120


class Case(unittest.TestCase):
    """Runs in an empty directory of its own."""

    def setUp(self) -> None:
        self.enterContext(contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory())))

    def start(self, *args: str) -> subprocess.Popen[str]:
        """Starts Python as a shell starts a job, in a process group of its own."""
        process = subprocess.Popen(
            [sys.executable, *args], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, process_group=0
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def start_script(self, source: str) -> subprocess.Popen[str]:
        Path("script.py").write_text("import jackpot\n" + textwrap.dedent(source))
        return self.start("-B", "script.py")

    def script(self, source: str) -> str:
        """Returns what a script that must succeed prints."""
        process = self.start_script(source)
        stdout, stderr = process.communicate(timeout=TIMEOUT)
        self.assertEqual(process.returncode, 0, stderr)
        return stdout.strip()

    def wait_until(self, holds: Callable[[], object]) -> None:
        deadline = time.monotonic() + TIMEOUT
        while not holds():
            self.assertLess(time.monotonic(), deadline, "the condition never held")
            time.sleep(0.02)


def is_alive(pid: int) -> bool:
    """A zombie is not: a container may have nobody to reap it."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def touch_pid(folder: str) -> None:
    Path(folder).mkdir(exist_ok=True)
    Path(folder, str(os.getpid())).touch()
