"""Writes plain.csv: three max-bandit rules, with none of the Go code's shortcuts.

Run: python3 plain.py > plain.csv
"""

import math
import random
import statistics
from collections.abc import Callable, Iterator

RUNS, HORIZON, TOP = 300, 400, 20

Table = list[list[float]]
Pull = Callable[[int], float]
Rule = Callable[[Pull, Table], Iterator[object]]


def threshold_ascent(pull: Pull, seen: Table) -> Iterator[object]:
    alpha = math.log(2 * HORIZON * len(seen) / 0.1)
    while True:
        threshold = sorted((x for own in seen for x in own), reverse=True)[:TOP][-1]
        hits = [(sum(x >= threshold for x in own), len(own)) for own in seen]
        bounds = [(h + alpha + math.sqrt(2 * h * alpha + alpha**2)) / n for h, n in hits]
        yield pull(bounds.index(max(bounds)))


def max_median(pull: Pull, seen: Table) -> Iterator[object]:
    while True:
        if random.random() < 1 / sum(map(len, seen)):
            yield pull(random.randrange(len(seen)))
            continue
        fewest = min(map(len, seen))
        ranked = [sorted(own)[-math.ceil(len(own) / fewest)] for own in seen]
        yield pull(ranked.index(max(ranked)))


def qomax_sda(pull: Pull, seen: Table) -> Iterator[object]:
    def qomax(table: Table, rows: int | None = None, columns: int = 0) -> float:
        return statistics.median(max(row[-columns:]) for row in table[:rows])

    def add_row(arm: int) -> None:
        tables[arm].append([pull(arm) for _ in tables[arm][0]])

    tables, arms = [[list(own)] for own in seen], range(len(seen))
    for round_number in range(2, HORIZON):
        sizes = [(len(table), len(table[0])) for table in tables]
        leader = max(arms, key=lambda arm: (sizes[arm][1], qomax(tables[arm])))
        owed = max(5, math.log(round_number) ** 1.5)
        selected = [
            arm
            for arm in arms
            if sizes[arm][1] <= owed or (arm != leader and qomax(tables[arm]) >= qomax(tables[leader], *sizes[arm]))
        ] or [leader]
        for arm in selected:
            for row in tables[arm]:
                row.append(pull(arm))
            while selected != [leader] and len(tables[arm]) ** 3 < len(tables[arm][0]) ** 2:
                add_row(arm)
        while len(tables[leader]) < max(map(len, tables)):
            add_row(leader)
        yield None


def best_share(rule: Rule, draw: Callable[[float], float], values: list[float], best: int) -> float:
    seen: Table = [[] for _ in values]
    order: list[int] = []

    def pull(arm: int) -> float:
        order.append(arm)
        seen[arm].append(draw(values[arm]))
        return seen[arm][-1]

    for arm in range(len(values)):
        pull(arm)
    for _ in rule(pull, seen):
        if len(order) >= HORIZON:
            break
    return order[:HORIZON].count(best) / HORIZON


def main() -> None:
    random.seed(1)
    print(
        "experiment,distribution,arm_values,best_arm,horizon,policy,policy_parameters,"
        "repetitions,best_arm_share,standard_error"
    )
    rules = [
        ("threshold-ascent", f"s={TOP}", threshold_ascent),
        ("max-median", "", max_median),
        ("qomax-sda", "", qomax_sda),
    ]
    experiments: list[tuple[str, Callable[[float], float], list[float], int]] = [
        ("pareto", random.paretovariate, [3, 1.4, 2.2, 1.8], 1),
        ("exponential", lambda mean: random.expovariate(1 / mean), [1, 1.6, 2.5], 2),
    ]
    for number, (name, draw, values, best) in enumerate(experiments, 1):
        for policy, options, rule in rules:
            shares = [best_share(rule, draw, values, best) for _ in range(RUNS)]
            mean, error = statistics.mean(shares), statistics.stdev(shares) / math.sqrt(RUNS)
            arms = " ".join(map(str, values))
            print(f"{number},{name},{arms},{best},{HORIZON},{policy},{options},{RUNS},{mean:.4f},{error:.4f}")


main()
