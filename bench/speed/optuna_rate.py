"""Prints how many trivial trials a second Optuna runs with its quickest sampler."""

import sys
import time

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage

TRIALS = 3000


def objective(trial: optuna.Trial) -> float:
    return float(trial.suggest_categorical("arm", range(10)) or 0)


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    durable = sys.argv[1] == "journal"
    study = optuna.create_study(
        storage=JournalStorage(JournalFileBackend("journal")) if durable else None,
        sampler=optuna.samplers.RandomSampler(),
    )
    start = time.perf_counter()
    study.optimize(objective, n_trials=TRIALS)
    print(TRIALS / (time.perf_counter() - start))


main()
