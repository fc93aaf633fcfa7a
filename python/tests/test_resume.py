import os
import subprocess
import unittest
from pathlib import Path
from typing import Any

import jackpot
from jackpot import _solutions
from jackpot._fingerprint import Fingerprint
from jackpot._reads import Reads
from support import Case

PROGRAM = """
import collections, dataclasses, enum, functools, logging, random, re, threading
import numpy, pandas
from random import shuffle

LIMIT = 10
NAMES = {"a", "b", "c"}
MATRIX = numpy.arange(100_000.0).reshape(100, -1)
TABLE = pandas.DataFrame({"cost": [1, 2], "name": ["x", "y"]})
PATTERN, LOCK, LOG, DRAW = re.compile("a+"), threading.Lock(), logging.getLogger(), numpy.random.default_rng()
Edge = collections.namedtuple("Edge", "to cost")
UNUSED = 1

class Move(enum.Enum):
    SWAP = 11

@dataclasses.dataclass
class Node:
    after: object
    weight = 12
    @property
    def cost(self):
        return 13

CHAIN = functools.reduce(lambda after, _: Node(after), range(1500), Edge(None, 14))

@functools.cache
def helper(x, scale=15):
    return [x * scale + LIMIT for _ in NAMES]

def make(offset):
    def solve(seed, power):
        with LOCK:
            LOG.info(PATTERN, shuffle, DRAW, random.random())
        return helper(seed), MATRIX, TABLE, Move.SWAP, CHAIN.UNUSED, offset
    return solve

solve = functools.partial(make(16), power=17)
"""


def fingerprint(source: str) -> Fingerprint:
    namespace: dict[str, Any] = {"__name__": "__main__"}
    exec(source, namespace)
    return Fingerprint(namespace["solve"])


class Fingerprints(unittest.TestCase):
    def test_every_edit_of_code_or_data_shows(self) -> None:
        original = fingerprint(PROGRAM)
        self.assertEqual(original.opaque, [])
        edits = [(f"{number}", "99") for number in range(11, 18)]
        edits += [("LIMIT = 10", "LIMIT = 10.0"), ('"c"', '"d"'), ("100_000.0", "1, 100_001.0"), ("[1, 2]", "[1, 3]")]
        edits += [("x * scale", "x - scale"), ("a+", "a*"), ("random.random", "random.seed")]
        for old, new in edits:
            with self.subTest(old):
                self.assertNotEqual(fingerprint(PROGRAM.replace(old, new)).digest, original.digest)

    def test_wrappers_hide_nothing(self) -> None:
        for source in (
            "solve = functools.update_wrapper(functools.partial(cost, scale=%d), cost)",
            "solve = functools.singledispatch(cost); solve.register(int, lambda scale: %d)",
        ):
            program = f"import functools\ndef cost(scale): return scale\n{source}"
            with self.subTest(source):
                digests = [fingerprint(program % scale).digest for scale in (1, 1, 2)]
                self.assertEqual([digest == digests[0] for digest in digests], [True, True, False])

    def test_a_global_that_is_looked_up_by_name_cannot_be_compared(self) -> None:
        for lookup in ("globals()['DATA']", "getattr(sys.modules[__name__], 'DATA')", "modules[__name__].DATA"):
            with self.subTest(lookup):
                program = f"import sys\nfrom sys import modules\ndef solve(): return {lookup}"
                self.assertRegex(fingerprint(program).opaque[0], "globals|sys.modules")

    def test_comments_and_unused_data_do_not(self) -> None:
        edited = "# A note.\n" + PROGRAM.replace("UNUSED = 1", "UNUSED = 2").replace("with LOCK:", "with LOCK:  # Why.")
        self.assertEqual(fingerprint(edited).digest, fingerprint(PROGRAM).digest)


class Solutions(unittest.TestCase):
    def test_round_trips_keep_types(self) -> None:
        texts = ["", "tour", "[1,2]", '"x"', "null", "42\n", "python-pickle:", "\ud800", "é"]
        for solution in [*texts, None, 10**30, [1.0, True], [(1, 2)], {1: 2}, {"a": {3}}, b"\xff", Path("x")]:
            with self.subTest(solution):
                self.assertEqual(repr(_solutions.decode(_solutions.encode(solution), trusted=True)), repr(solution))

    def test_json_and_text_stay_readable(self) -> None:
        self.assertEqual([_solutions.encode(item) for item in ({"a": [1]}, "1 2\n")], [b'{"a":[1]}', b"1 2\n"])


class Resuming(Case):
    def test_another_process_resumes_until_a_module_is_edited(self) -> None:
        script = """
            import helper
            WORDS = {"a", "b", "c", "d"}
            def solve(seed):
                import late
                with open("calls", "a") as calls:
                    calls.write("x")
                return helper.cost() + late.COST + len(WORDS)
            print(jackpot.optimize(solve, goal="minimize", budget={"pulls": %d}).value, len(open("calls").read()))
        """
        Path("helper.py").write_text("def cost(): return 10")
        Path("late.py").write_text("COST = 100")
        self.assertEqual(self.script(script % 3), "114.0 3")
        self.assertEqual(self.script(script % 5), "114.0 5")
        Path("helper.py").write_text("def cost(): return 20")
        self.assertEqual(self.script(script % 5), "124.0 10")
        Path("late.py").write_text("COST = 200")
        self.assertEqual(self.script(script % 5), "224.0 15")

    def test_a_file_that_the_function_reads_counts_as_its_data(self) -> None:
        def optimize(**keys: Any) -> jackpot.Result:  # noqa: ANN401
            keys = {"goal": "minimize", "budget": {"pulls": 2}, "quiet": True, **keys}
            return jackpot.optimize(lambda seed: int(Path("cost").read_text()), **keys)

        Path("cost").write_text("1")
        self.assertEqual((optimize().value, optimize(name="mine").value), (1, 1))
        Path("cost").write_text("2")
        with self.assertRaises(jackpot.PortfolioError):  # A refused call must not make the change look known.
            optimize(budget={"pulls": -1})
        second = optimize()
        self.assertEqual((second.value, optimize().seed), (2, second.seed))
        with self.assertRaisesRegex(jackpot.PortfolioError, "cost has changed.*fresh=True"):
            optimize(name="mine")
        self.assertEqual((optimize(name="mine", fresh=True).value, optimize(name="mine").value), (2, 2))

    def test_a_file_that_a_command_line_names_counts_too(self) -> None:
        def solve() -> int:
            subprocess.run("cat shell.txt 'two words.txt'|cat > output.txt", shell=True)
            subprocess.run(["true", "if=flag.txt"])
            subprocess.run(["true", Path("inner.txt")], cwd="sub")
            os.popen("true <popen.txt").close()
            return os.system("true system.txt")

        Path("sub").mkdir()
        inputs = ["shell.txt", "two words.txt", "flag.txt", "sub/inner.txt", "popen.txt", "system.txt"]
        for name in [*inputs, "output.txt"]:
            Path(name).write_text("1")
        best = jackpot.optimize(solve, goal="minimize", budget={"pulls": 1}, quiet=True)
        reads = Reads(Path(".jackpot"), best.name, {})
        self.assertIsNone(reads.changed())
        for name in inputs:
            with self.subTest(name):
                Path(name).write_text("2")
                changed = reads.changed()
                Path(name).write_text("1")
                self.assertIn(name, str(changed))

    def test_a_named_study_takes_new_functions_and_refuses_edited_ones(self) -> None:
        def optimize(pulls: int, **functions: Any) -> jackpot.Result:  # noqa: ANN401
            return jackpot.optimize(functions, name="mine", goal="minimize", budget={"pulls": pulls}, quiet=True)

        optimize(2, a=lambda: 5)
        self.assertEqual(optimize(10, a=lambda: 5, b=lambda: 4).value, 4)
        for functions in ({"a": lambda: 5, "b": lambda: 6}, {"c": lambda: 6}, {"a": lambda: 6, "b": lambda: 4}):
            with self.subTest(functions), self.assertRaisesRegex(jackpot.PortfolioError, "fresh=True"):
                optimize(20, **functions)

    def test_a_named_study_takes_new_values_of_a_grid_and_refuses_edited_ones(self) -> None:
        def optimize(*moves: object, name: str | None = "mine") -> jackpot.Result:
            budget, grid = {"pulls": len(moves)}, {"move": moves}
            return jackpot.optimize(lambda move: 1, name=name, goal="minimize", budget=budget, grid=grid, quiet=True)

        first, second = optimize(lambda: 1), optimize(lambda: 1, None, (1, 2))
        self.assertEqual((second.pulls, second.seed), (3, first.seed))
        for moves in ([lambda: 2, None, (1, 2)], [lambda: 1, None, (1, 3)]):
            with self.subTest(moves), self.assertRaisesRegex(jackpot.PortfolioError, "move=.*fresh=True"):
                optimize(*moves)
        self.assertNotEqual(optimize(lambda: 1, name=None).name, optimize(lambda: 2, name=None).name)

    def test_data_that_cannot_be_compared_never_resumes(self) -> None:
        def optimize(cost: int) -> float:
            costs = (cost for cost in [cost])
            return jackpot.optimize(lambda: next(costs), goal="minimize", budget={"pulls": 1}, quiet=True).value

        self.assertEqual((optimize(1), optimize(2)), (1, 2))
