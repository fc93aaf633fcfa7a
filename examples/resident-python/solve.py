"""A resident solver: it reads the cities once, then answers each request with a 2-opt tour."""

import json
import math
import random
import sys
from pathlib import Path

Distances = list[list[int]]
Tour = list[int]


def read_distances(path: Path) -> Distances:
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    cities = [[float(x) for x in line.split()] for line in lines if line.strip()]
    return [[round(math.dist(a, b)) for b in cities] for a in cities]


def nearest_neighbours(distances: Distances, rng: random.Random) -> Tour:
    left = list(range(len(distances)))
    tour = [left.pop(rng.randrange(len(left)))]
    while left:
        tour.append(min(left, key=distances[tour[-1]].__getitem__))
        left.remove(tour[-1])
    return tour


def kick(tour: Tour, rng: random.Random) -> Tour:
    """Swap two stretches, which no single 2-opt move can undo."""
    a, b, c = sorted(rng.sample(range(1, len(tour)), 3))
    return tour[:a] + tour[b:c] + tour[a:b] + tour[c:]


def first_tour(distances: Distances, params: dict[str, str], seed: int) -> Tour:
    rng = random.Random(seed)
    if params["start"] == "nearest":
        return nearest_neighbours(distances, rng)
    if params["start"] == "kick":
        # The file keeps its name and changes with the best, so it is read each time.
        best = Path(params["tour"]).read_text(encoding="utf-8")
        return kick([int(city) for city in best.split()], rng)
    return rng.sample(range(len(distances)), len(distances))


def two_opt(distances: Distances, tour: Tour) -> None:
    improved = True
    while improved:
        improved = False
        for i in range(len(tour) - 2):
            for j in range(i + 1, len(tour) - 1):
                a, b, c, d = tour[i - 1], tour[i], tour[j], tour[j + 1]
                before = distances[a][b] + distances[c][d]
                if distances[a][c] + distances[b][d] < before:
                    tour[i : j + 1] = reversed(tour[i : j + 1])
                    improved = True


def main() -> None:
    distances = read_distances(Path(sys.argv[1]))
    for line in sys.stdin:
        request = json.loads(line)
        tour = first_tour(distances, request["params"], request["seed"])
        two_opt(distances, tour)
        length = sum(distances[tour[i - 1]][city] for i, city in enumerate(tour))
        answer: dict[str, object] = {"value": length}
        if request["best"] is None or length < request["best"]:
            answer["solution"] = " ".join(map(str, tour)) + "\n"
        # Without the flush, the answer would wait in a buffer.
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
