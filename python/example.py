"""Finds a short tour through 60 cities: python example.py [TIME]"""

import math
import random
import sys

import jackpot

place = random.Random(1)
CITIES = [(place.random(), place.random()) for _ in range(60)]
DISTANCE = [[math.dist(a, b) for b in CITIES] for a in CITIES]


def anneal(seed: int, temp: float, cool: float) -> tuple[float, list[int]]:
    draw = random.Random(seed)
    tour = draw.sample(range(len(CITIES)), len(CITIES))
    for _ in range(100):
        for _ in range(200):
            i, j = sorted(draw.sample(range(len(tour)), 2))
            a, b, c, d = tour[i - 1], tour[i], tour[j - 1], tour[j]
            change = DISTANCE[a][c] + DISTANCE[b][d] - DISTANCE[a][b] - DISTANCE[c][d]
            if change < temp * draw.expovariate(1):
                tour[i:j] = reversed(tour[i:j])
        temp *= cool
    return sum(DISTANCE[tour[i - 1]][city] for i, city in enumerate(tour)), tour


best = jackpot.optimize(
    anneal,
    goal="minimize",
    budget={"time": sys.argv[1] if len(sys.argv) > 1 else "1m"},
    ranges={"temp": {"from": 0.01, "to": 10, "scale": "log"}, "cool": {"from": 0.8, "to": 1}},
)
print(best.value, best.params, best.solution)
