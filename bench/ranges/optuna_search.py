"""Runs Optuna's samplers for the Go program in this folder, which holds the objectives.

It reads one search as a line of JSON. For each trial it writes a point, and reads the point's value.
"""

import json
import sys
from collections.abc import Callable

import cmaes
import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from optuna.samplers import BaseSampler, CmaEsSampler, TPESampler

SAMPLERS: dict[str, Callable[[int], BaseSampler]] = {
    "TPE": lambda seed: TPESampler(seed=seed),
    "joint TPE": lambda seed: TPESampler(seed=seed, multivariate=True),
    "CMA-ES": lambda seed: CmaEsSampler(seed=seed),
}


def distribution(span: dict[str, float]) -> BaseDistribution:
    low, high = span.get("from", 0), span.get("to", 0)
    if "step" in span:
        return IntDistribution(int(low), int(high), step=int(span["step"]))
    return FloatDistribution(low, high, log="log" in span)


def support_older_cmaes() -> None:
    """Stands in for two features that are off by default, and that conda-forge's cmaes 0.8 lacks."""
    if not hasattr(cmaes, "CMAwM"):
        create = cmaes.CMA
        cmaes.CMA = lambda lr_adapt, **options: create(**options)
        cmaes.CMAwM = type("CMAwM", (), {})


def main() -> None:
    support_older_cmaes()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    while line := sys.stdin.readline():
        search = json.loads(line)
        space = {span["key"]: distribution(span) for span in search["ranges"]}
        study = optuna.create_study(sampler=SAMPLERS[search["sampler"]](search["seed"]))
        for _ in range(search["pulls"]):
            trial = study.ask(space)
            print(json.dumps([trial.params[key] for key in space]), flush=True)
            # No solution comes as infinity. Told as a failure, it would teach the sampler nothing.
            study.tell(trial, float(sys.stdin.readline()))


main()
