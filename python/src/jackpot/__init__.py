"""Spends a compute budget on randomized solvers, and keeps the single best solution.

`optimize` runs Python functions on this machine, `run` runs a portfolio, and `connect` reaches a coordinator.
"""

import pkgutil

from jackpot._binary import Error, PortfolioError
from jackpot._fleet import Connection, Pull, Study, connect
from jackpot._local import optimize, run
from jackpot._resident import Answer, progress
from jackpot._result import NoSolution, Result

__all__ = [
    "Answer",
    "Connection",
    "Error",
    "NoSolution",
    "PortfolioError",
    "Pull",
    "Result",
    "Study",
    "connect",
    "optimize",
    "progress",
    "run",
]

# gRPC stubs that a program has generated are the package jackpot.v1, in a folder of its own.
__path__ = pkgutil.extend_path(__path__, __name__)
