"""The command `jackpot`, which is the binary in this package."""

import os
import signal
import sys

from jackpot._binary import locate


def main() -> None:
    # Python ignores these, and solvers would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(locate(), [locate(), *sys.argv[1:]])


if __name__ == "__main__":
    main()
