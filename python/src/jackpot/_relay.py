"""The resident that the worker starts for a Python function: _relay.py SOCKET

The function lives in the memory of the user's process. This script passes its standard streams there, to a fork
that answers the worker directly, and then exits as that fork did.
"""

import marshal
import os
import signal
import socket
import sys


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The worker then signals the fork, which catches it.
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(sys.argv[1])
        socket.send_fds(connection, [b"\0"], [0, 1, 2])
        connection.sendall(marshal.dumps((os.getpgrp(), os.getcwd(), dict(os.environ))))
        connection.shutdown(socket.SHUT_WR)
        # Without a status the user's process has died, and the study is being stopped.
        status = int.from_bytes(connection.recv(1) or b"\1", signed=True)
    if status < 0:
        if status != -signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status & 0xFF)


if __name__ == "__main__":
    main()
