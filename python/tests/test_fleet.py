import concurrent.futures
import decimal
import fractions
import subprocess
import threading
from pathlib import Path
from typing import Any
from unittest import mock

import jackpot
from jackpot._fleet import _Asker
from support import TIMEOUT, Case


class Fleet(Case):
    def setUp(self) -> None:
        super().setUp()
        self.coordinator = self.serve()
        self.connection = self.enterContext(jackpot.connect(".jackpot"))

    def serve(self) -> subprocess.Popen[str]:
        coordinator = self.start("-m", "jackpot", "serve", "--dashboard=off")
        self.wait_until(Path(".jackpot/client.access").exists)
        return coordinator

    def submit(self, pulls: int, **keys: object) -> jackpot.Study:
        arms = [{"name": "a", "grid": {"move": [(1, 2), "3"]}}]
        return self.connection.submit({"name": "s", "goal": "max", "budget": {"pulls": pulls}, "arms": arms, **keys})

    def test_every_told_result_is_stored_under_its_seed(self) -> None:
        study = self.submit(2000)
        told = {}
        for pull in study:
            self.assertIn(pull.params["move"], [(1, 2), "3"])
            told[pull.seed] = pull.seed % 9973
            self.assertTrue(study.tell(pull, told[pull.seed], (pull.seed, "x" * (2 << 20) * (len(told) == 1))))
        history, best = study.history(), study.wait(quiet=True)
        self.assertEqual(dict(zip(history["seed"], history["value"], strict=True)), told)
        self.assertEqual((len(told), best.value, best.solution[0]), (2000, max(told.values()), best.seed))
        self.assertFalse(study.tell(pull, 1e9))

    def test_keep_has_the_best_distinct_solutions(self) -> None:
        study, told = self.submit(200, keep=3), set()
        for pull in study:
            told.add(pull.seed % 50)
            study.tell(pull, pull.seed % 50, [pull.seed % 50])
        best = study.wait(quiet=True)
        self.assertEqual([best.at_rank(rank).solution[0] for rank in (3, 2, 1)], sorted(told)[-3:])
        self.assertRaisesRegex(jackpot.Error, "no rank 4", best.at_rank, 4)

    def test_a_solution_alone_is_an_answer(self) -> None:
        study = self.submit(5, goal="satisfy")
        for nothing, pull in zip([(False, None), (None, False)], study, strict=False):
            study.tell(pull, *nothing)
        for pull in study:
            study.tell(pull, solution=[1, 2], proved=True)
        self.assertEqual(study.best().solution, [1, 2])

    def test_pulls_may_be_told_in_any_order_and_from_threads(self) -> None:
        study = self.submit(300)
        while pulls := [pull for _ in range(5) if (pull := study.ask())] if study.status()["pulls"] < 10 else []:
            for pull in reversed(pulls):
                study.tell(pull, pull.seed)
        with concurrent.futures.ThreadPoolExecutor() as pool:
            list(pool.map(lambda _: [study.tell(pull, pull.seed) for pull in study], range(4)))
        history = study.history()
        self.assertEqual((len(history), list(history["value"])), (300, list(history["seed"])))

    def test_a_waiting_ask_holds_up_no_other_threads_tell(self) -> None:
        study = self.submit(1)
        pull, exchange = next(iter(study)), _Asker.exchange
        waiting, told = threading.Event(), threading.Event()

        def wait_for_the_tell(asker: _Asker, request: dict[str, object]) -> dict[str, Any]:
            if "ask" in request:
                waiting.set()
                self.assertTrue(told.wait(TIMEOUT))
            return exchange(asker, request)

        with mock.patch.object(_Asker, "exchange", wait_for_the_tell), concurrent.futures.ThreadPoolExecutor() as pool:
            asked = pool.submit(study.ask)
            self.assertTrue(waiting.wait(TIMEOUT))
            self.assertTrue(study.tell(pull, 1))
            told.set()
            self.assertIsNone(asked.result())

    def test_a_pull_lasts_until_the_call_of_tell(self) -> None:
        study = self.submit(1)
        with mock.patch("jackpot._fleet.time") as clock:
            clock.monotonic.side_effect = [10, 13]
            study.tell(next(iter(study)), 1)
        self.assertEqual(list(study.history()["seconds"]), [3])

    def test_an_idle_client_stores_its_batch_and_gives_back_the_rest(self) -> None:
        study = self.submit(10**6)
        for _, pull in zip(range(300), study, strict=False):
            study.tell(pull, 1)
        with jackpot.connect(".jackpot") as other:
            self.wait_until(lambda: other.study("s").status()["pending_pulls"] == 0)
            self.assertEqual(other.study("s").status()["pulls"], 300)

    def test_stop_keeps_the_batch_of_an_untold_pull_and_the_pulls_of_other_studies(self) -> None:
        study, other = self.submit(10**6), self.submit(1, name="other")
        held, told, last = next(iter(other)), 0, None
        for pull in study:
            if last and pull._lease == last._lease:  # Its batch has a result that is not stored yet.
                break
            told, last = told + study.tell(pull, 1), pull
        study.stop()
        self.assertEqual((study.best().pulls, study.tell(pull, 1), other.tell(held, 1)), (told, False, True))

    def test_results_survive_the_death_of_the_program(self) -> None:
        study = self.submit(10**6)
        process = self.start_script("""
            import os
            study = jackpot.connect(".jackpot/worker.access").study("s")
            for _ in range(777):
                study.tell(study.ask(), 1)
            study.ask()
            os.kill(os.getpid(), 9)
        """)
        self.assertEqual(process.wait(TIMEOUT), -9)
        self.wait_until(lambda: study.status()["pending_pulls"] == 0)
        self.assertEqual(study.status()["pulls"], 777)

    def test_a_new_best_survives_the_death_of_the_coordinator(self) -> None:
        study = self.submit(10**6)
        for value, pull in zip([0] * 500 + [5], study, strict=False):
            study.tell(pull, value, {"value": value})
        self.coordinator.kill()
        self.coordinator.wait()
        self.serve()
        after = study.ask()
        assert after is not None
        self.assertEqual((after.best, study.incumbent(after), study.status()["pulls"]), (5, {"value": 5}, 501))

    def test_a_pickled_class_needs_trust(self) -> None:
        study = self.submit(1)
        for pull in study:
            study.tell(pull, 1, fractions.Fraction(1, 3))
        with self.assertRaisesRegex(jackpot.Error, "trusted=True"):
            _ = study.best().solution
        with jackpot.connect(".jackpot", trusted=True) as trusting:
            self.assertEqual(trusting.study("s").best().solution, fractions.Fraction(1, 3))

    def test_a_set_hands_out_its_instances(self) -> None:
        for name in "12":
            Path(f"{name}.txt").write_text(name)
        study = self.submit(8, instances="*.txt")
        for pull in study:
            study.tell(pull, int(study.read_instance(pull)), pull.instance)
        found = {name: (best.value, best.solution) for name, best in study.best().instances.items()}
        self.assertEqual(found, {"1.txt": (1, "1.txt"), "2.txt": (2, "2.txt")})

    def test_changed_data_in_params_is_refused(self) -> None:
        def submit(size: int) -> jackpot.Study:
            return self.submit(1, arms=[{"name": "a", "params": {"data": list(range(size))}}])

        for pull in (study := submit(100)):
            study.tell(pull, len(pull.params["data"]))
        self.assertEqual(submit(100).best().params, {"data": list(range(100))})
        self.assertRaisesRegex(jackpot.PortfolioError, "fresh=True", submit, 200)

    def test_a_start_may_be_any_object_and_number(self) -> None:
        study = self.submit(1, start={"value": decimal.Decimal("1.5"), "solution": [1, 2]})
        pull = next(iter(study))
        self.assertEqual((pull.best, study.incumbent(pull)), (1.5, [1, 2]))

    def test_errors_name_their_cause(self) -> None:
        with self.assertRaisesRegex(jackpot.Error, "missing"):
            self.connection.study("missing").ask()
        with self.assertRaisesRegex(jackpot.PortfolioError, "pulls"):
            self.submit(-1)
        with self.assertRaisesRegex(jackpot.PortfolioError, "^instances: .*paths"):
            self.submit(1, instances={"a": [1]})
