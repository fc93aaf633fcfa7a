import contextlib
import csv
import dataclasses
import io
import math
import os
import random
import re
import signal
import time
from pathlib import Path
from typing import Any

import numpy

import jackpot
from support import TIMEOUT, Case, is_alive, touch_pid


@dataclasses.dataclass
class Tour:
    cities: tuple[int, ...]


def minimize(*functions: Any, pulls: int = 20, **keys: Any) -> jackpot.Result:  # noqa: ANN401
    return jackpot.optimize(*functions, **{"goal": "minimize", "budget": {"pulls": pulls}, "quiet": True, **keys})


class Optimize(Case):
    def test_the_best_is_the_best_of_the_history_and_can_be_repeated(self) -> None:
        def solve(seed: int, temp: float, kick: int, move: object, table: dict[int, int]) -> tuple[float, Tour]:
            assert (type(temp), type(kick), table) == (float, int, {1: 2})
            return random.Random(seed).random() + temp + 2 * (move != "1"), Tour((seed, kick))

        best = minimize(
            solve,
            pulls=200,
            params={"table": {1: 2}},
            grid={"move": [1, "1", None, (2, 3), min]},
            ranges={"temp": {"from": 0, "to": 1}, "kick": {"from": 0, "to": 5, "step": 1}},
        )
        self.assertEqual(solve(best.seed, **best.params), (best.value, best.solution))
        self.assertEqual(best.params["move"], "1")
        history = best.history()
        self.assertEqual((len(history), set(history["outcome"])), (200, {"ok"}))
        row = history.sort_values("value").iloc[0]
        self.assertEqual((row["value"], row["seed"]), (best.value, best.seed))
        self.assertEqual((row["temp"], row["move"]), (best.params["temp"], "1"))
        self.assertEqual(set(history["move"]), {1, "1", None, (2, 3), min})

    def test_each_function_gets_the_keys_that_it_takes(self) -> None:
        def plain(seed: int) -> int:
            return seed % 10

        def tuned(seed: int, size: int) -> int:
            return size

        best = minimize([plain, tuned, lambda seed: None], grid={"size": range(50, 52)}, goal="maximize", pulls=40)
        self.assertEqual([arm["name"] for arm in best.status["arms"]].count("lambda"), 1)
        self.assertEqual((best.value, best.arm, best.solution), (51, "tuned/size=51", None))

    def test_pulls_run_side_by_side(self) -> None:
        def meet(seed: int) -> int:
            touch_pid("pids")
            while len(os.listdir("pids")) < 3:
                time.sleep(0.01)
            return 1

        self.assertEqual(minimize(meet, pulls=3, slots=3, timeout=f"{TIMEOUT}s").status["outcomes"]["ok"], 3)

    def test_a_function_without_a_seed_has_the_global_generator_seeded(self) -> None:
        best = minimize(lambda: random.random())
        self.assertEqual(best.value, random.Random(best.seed).random())

    def test_numpys_generator_is_seeded_before_it_is_first_used(self) -> None:
        script = """
            import numpy
            best = jackpot.optimize(lambda: numpy.random.rand(), goal="minimize", budget={"pulls": 1}, seed=1)
            print(best.value == numpy.random.RandomState(best.seed).rand())
        """
        self.assertEqual(self.script(script), "True")

    def test_what_goes_to_an_open_file_is_written_once(self) -> None:
        with open("log", "w") as log, open("table", "w") as table, contextlib.redirect_stderr(io.StringIO()):
            print("before", file=log)
            rows = csv.writer(table, lineterminator=";")

            def solve(seed: int) -> int:
                print("pull", file=log)
                rows.writerow([1, 2])
                return 1

            minimize(solve, pulls=2, slots=2)
        self.assertEqual((Path("log").read_text(), Path("table").read_text()), ("before\npull\npull\n", "1,2;1,2;"))

    def test_a_generator_that_all_slots_would_copy_is_pointed_out(self) -> None:
        rng, draw = numpy.random.default_rng(1), random.Random(1).random
        harmless = [random.random, numpy.random.rand, random.SystemRandom()]
        functions = {"a": lambda: rng.random(), "b": lambda: draw(), "c": lambda: len(harmless)}
        with contextlib.redirect_stderr(io.StringIO()) as log:
            minimize(functions, pulls=1)
        self.assertEqual(re.findall(r"(\w+) reaches a random generator", log.getvalue()), ["a", "b"])

    def test_mistakes_are_named_before_anything_runs(self) -> None:
        cases: list[tuple[dict[str, Any], str]] = [
            ({"timout": "1s"}, r'^unknown key "timout" \(did you mean timeout'),
            ({"budget": {"time": 60}}, "^time: "),
            ({"goal": "best"}, "^goal: "),
            ({"timeout": object()}, "^timeout: .*object"),
            ({"instances": [numpy.zeros(2)]}, "^instances: .*a dict"),
            ({"grid": {"sise": [1]}}, "no function has a parameter 'sise'"),
            ({"grid": {"size": 1}}, "needs a list"),
            ({"ranges": {"size": {"from": 0, "to": 1, "scale": "log"}}}, "log"),
        ]
        for keys, message in cases:
            with self.subTest(message), self.assertRaisesRegex(jackpot.PortfolioError, message):
                minimize(lambda seed, size=1: seed, **keys)
        with self.assertRaisesRegex(jackpot.PortfolioError, "missing a required argument: 'size'"):
            minimize(lambda seed, size: seed)

    def test_an_exception_comes_back_with_its_traceback(self) -> None:
        def broken(seed: int) -> int:
            return {1: 2}[-seed]

        with contextlib.redirect_stderr(io.StringIO()) as log:
            with self.assertRaises(KeyError) as caught:
                minimize(broken)
            self.assertIn("return {1: 2}[-seed]", str(caught.exception.__cause__))
            self.assertEqual(minimize(broken, lambda seed: 7).value, 7)
        self.assertEqual(log.getvalue().count("return {1: 2}[-seed]"), 2)

    def test_a_crash_names_its_signal(self) -> None:
        with self.assertRaises(jackpot.Error) as caught:
            minimize(lambda seed: os.kill(os.getpid(), signal.SIGKILL), pulls=100)
        self.assertRegex(caught.exception.__notes__[0], "(?i)kill")

    def test_no_solution_is_an_exception(self) -> None:
        with self.assertRaises(jackpot.NoSolution) as caught:
            minimize(lambda seed: math.inf)
        self.assertEqual(caught.exception.result.pulls, 20)

    def test_false_and_nan_are_no_solution_under_any_goal(self) -> None:
        nothings = [False, numpy.False_, math.nan, numpy.float32("inf"), jackpot.Answer(None, False)]
        nothings.append(jackpot.Answer(False, [1]))
        for goal in ("satisfy", "minimize"):
            with self.subTest(goal), self.assertRaises(jackpot.NoSolution) as caught:
                minimize(lambda: nothings.pop(), goal=goal, pulls=len(nothings), slots=1)
            self.assertEqual(caught.exception.result.status["outcomes"]["no_solution"], len(nothings))

    def test_a_function_that_outlasts_the_budget_is_told_what_to_do(self) -> None:
        with contextlib.redirect_stderr(io.StringIO()) as log, self.assertRaises(jackpot.NoSolution) as caught:
            minimize(lambda: signal.pause(), budget={"compute": "1s"}, slots=1, quiet=False)
        self.assertIn("the budget of compute is spent", str(caught.exception))
        for advice in (log.getvalue(), "".join(caught.exception.__notes__)):
            self.assertIn("jackpot.progress", advice)
            self.assertNotRegex(advice, "resident|flush")

    def test_a_proof_that_there_is_no_solution_is_an_exception(self) -> None:
        with self.assertRaisesRegex(jackpot.NoSolution, "no solution: .*prov"):
            minimize(lambda: jackpot.Answer(None, proved=True), pulls=1)

    def test_proofs_and_answers_end_a_study(self) -> None:
        proved = minimize(lambda seed: jackpot.Answer(3, "x", proved=True), pulls=10**9)
        self.assertEqual((proved.end_reason, proved.value, proved.solution), ("proved", 3, "x"))
        answered = minimize(lambda seed: (seed, 0) if seed % 5 == 0 else None, goal="satisfy", budget=None)
        self.assertEqual(answered.solution, (answered.seed, 0))

    def test_progress_counts_before_the_pull_ends(self) -> None:
        def endless(seed: int) -> None:
            jackpot.progress(9)
            jackpot.progress(5, {"at": seed})
            time.sleep(TIMEOUT)

        best = minimize(endless, budget={"target": 5}, slots=1)
        self.assertEqual((best.value, best.solution), (5, {"at": best.seed}))

    def test_a_bare_value_keeps_the_solution_of_its_progress(self) -> None:
        def solve(seed: int) -> int:
            jackpot.progress(seed, [seed])
            return seed

        best = minimize(solve, pulls=3000)
        self.assertEqual(best.solution, [best.value])

    def test_an_improver_gets_the_start_and_then_the_best(self) -> None:
        def improve(seed: int, best: float, incumbent: Tour) -> tuple[float, Tour]:
            assert len(incumbent.cities) == -best
            return best - 1, Tour((*incumbent.cities, 0))

        best = minimize(improve, start={"solution": Tour(()), "value": 0}, budget={"target": -5})
        self.assertEqual((best.solution, best.params), (Tour((0,) * int(-best.value)), {}))
        self.assertEqual(best.status["outcomes"]["error"], 0)

    def test_a_function_may_be_told_its_seconds(self) -> None:
        best = minimize(lambda seconds, slots: (1, [seconds, slots]), budget={"time": "1h", "target": 1})
        self.assertEqual(best.solution, [best.params["seconds"], 1])
        self.assertTrue(0 < best.params["seconds"] <= 3600)

    def test_a_result_keeps_its_history_after_a_fresh_start(self) -> None:
        results = [minimize(lambda seed: seed, pulls=pulls, fresh=True, seed=1) for pulls in (2, 3)]
        self.assertEqual([len(result.history()) for result in results], [2, 3])

    def test_instances_are_files_or_objects(self) -> None:
        Path("data").mkdir()
        for name, text in {"a.txt": "3", "b.txt": "none"}.items():
            Path("data", name).write_text(text)

        def read(seed: int, instance: str) -> tuple[int, str] | None:
            text = Path(instance).read_text()
            return (int(text), text) if text.isdigit() else None

        found = minimize(read, instances="data/*.txt", budget=None, each={"pulls": 3}).instances
        self.assertEqual((found["a.txt"].value, found["a.txt"].solution, found["b.txt"].found), (3, "3", False))
        self.assertEqual(len(found["a.txt"].history()), 3)

        for last in (5, 7):
            instances = {"one": [1, 2], "two": [4, last]}
            whole = minimize(lambda seed, instance: sum(instance), instances=instances, budget=None, each={"pulls": 2})
            self.assertEqual({name: best.value for name, best in whole.instances.items()}, {"one": 3, "two": 4 + last})
        self.assertEqual(len(whole.history()), 6)

    def test_run_takes_a_file_or_a_dict(self) -> None:
        Path("value.txt").write_text("42\n")
        Path("p.yaml").write_text(
            "{goal: max, budget: {pulls: 2}, files: value.txt, arms: [{name: a, command: cat value.txt}]}"
        )
        arm = {"name": "a", "command": "head -n {lines} value.txt", "grid": {"lines": [1]}}
        from_dict = {"goal": "max", "budget": {"pulls": 2}, "files": Path().glob("*.txt"), "arms": [arm]}
        self.assertEqual(jackpot.run("p.yaml", quiet=True).solution, "42\n")
        best = jackpot.run(from_dict, quiet=True)
        self.assertEqual((best.value, best.params), (42, {"lines": 1}))


class Signals(Case):
    ENDLESS = """
        import os, pathlib, time
        def solve(seed):
            jackpot.progress(4, [seed])
            pathlib.Path("pids").mkdir(exist_ok=True)
            pathlib.Path("pids", str(os.getpid())).touch()
            time.sleep(1000)
        best = jackpot.optimize(solve, goal="minimize", budget={"time": "1h"}, slots=1)
        print(best.value, best.solution == [best.seed], best.end_reason)
    """

    def await_fork(self) -> int:
        self.wait_until(lambda: list(Path().glob("pids/*")))
        return int(os.listdir("pids")[0])

    def test_ctrl_c_returns_the_best_so_far(self) -> None:
        process = self.start_script(self.ENDLESS)
        fork = self.await_fork()
        os.killpg(process.pid, signal.SIGINT)
        stdout, stderr = process.communicate(timeout=TIMEOUT)
        self.assertEqual((process.returncode, stdout), (0, "4.0 True stopped\n"), stderr)
        self.assertNotIn("Traceback", stderr)
        self.assertFalse(is_alive(fork))

    def test_nothing_outlives_a_killed_program(self) -> None:
        process = self.start_script(self.ENDLESS)
        fork = self.await_fork()
        process.kill()
        self.wait_until(lambda: not is_alive(fork))
        self.wait_until(lambda: '"state":"stopped"' in self.start("-m", "jackpot", "status", "--json").communicate()[0])
