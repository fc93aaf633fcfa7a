from pathlib import Path
from typing import Any

from jupyter_client.manager import start_new_kernel

from support import TIMEOUT, Case

EXAMPLE = Path(__file__).resolve().parent.parent / "example.py"


class Notebook(Case):
    def setUp(self) -> None:
        super().setUp()
        self.kernel, self.client = start_new_kernel(startup_timeout=TIMEOUT)
        self.addCleanup(self.kernel.shutdown_kernel, now=True)
        self.addCleanup(self.client.stop_channels)

    def cell(self, source: str, interrupt_at: str = "") -> str:
        """Returns all that a cell shows, and interrupts it once that has a text."""
        shown = ""

        def take(message: dict[str, Any]) -> None:
            nonlocal shown, interrupt_at
            shown += message["content"].get("text", "") + "\n".join(message["content"].get("traceback", []))
            if interrupt_at and interrupt_at in shown:
                interrupt_at = ""
                self.kernel.interrupt_kernel()

        self.client.execute_interactive(source, output_hook=take, timeout=TIMEOUT)
        return shown

    def test_cells(self) -> None:
        shown = self.cell(EXAMPLE.read_text().replace("len(sys.argv) > 1", "False"), interrupt_at="  best ")
        self.assertRegex(shown, r"\n\d+\.\d+ \{'cool': [\d.]+, 'temp': [\d.]+\} \[\d+, ")

        call = "\nprint('got', jackpot.optimize(solve, goal='minimize', budget={'pulls': 2}).value)"
        function = "def solve(seed):\n    return len(CITIES) + 1 // DIVISOR"
        self.assertIn("got 61.0", self.cell("DIVISOR = 1\n" + function + call))
        self.assertIn("already finished", self.cell("\n\n" + function + call))
        self.assertIn("got 62.0", self.cell("CITIES.append((0, 0))" + call))
        printing = "def other(): print('from a fork'); return 1"  # One write, which no other slot's can split.
        self.assertIn("from a fork", self.cell(printing + call.replace("solve", "other")))
        shown = self.cell("DIVISOR = 0" + call)
        self.assertIn("return len(CITIES) + 1 // DIVISOR", shown)
        self.assertIn("ZeroDivisionError", shown)
