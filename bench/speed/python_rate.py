"""Prints how many trivial pulls a second the package runs: python_rate.py optimize|ask grid|ranges PULLS

The time is that of the whole call, from its start until it returns the best.
"""

import sys
import time

import jackpot

PATH, SEARCH, PULLS = sys.argv[1], sys.argv[2], int(sys.argv[3])
ARM = {"grid": {"arm": range(10)}} if SEARCH == "grid" else {"ranges": {"arm": {"from": 0, "to": 9}}}


def objective(seed: int, arm: float) -> float:
    return arm


def optimize() -> jackpot.Result:
    return jackpot.optimize({"function": objective, **ARM}, goal="minimize", budget={"pulls": PULLS}, quiet=True)


def ask_and_tell() -> jackpot.Result:
    with jackpot.connect(".") as coordinator:
        arms = [{"name": "objective", **ARM}]
        study = coordinator.submit({"name": SEARCH, "goal": "minimize", "budget": {"pulls": PULLS}, "arms": arms})
        for pull in study:
            study.tell(pull, objective(pull.seed, **pull.params))
        return study.best()


start = time.perf_counter()
best = optimize() if PATH == "optimize" else ask_and_tell()
print(best.pulls / (time.perf_counter() - start))
