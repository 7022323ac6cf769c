"""`python -m newskg.job COMMAND`: a command that a server starts, and that must not outlive it.

The server holds the other end of this process's standard input, which closes however it ends.
"""

import os
import signal
import threading

from newskg.cli import main


def _end_with_server() -> None:
    os.read(0, 1)
    # The server made this a process group, so the signal reaches the command's own children too.
    os.killpg(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_end_with_server, daemon=True).start()
    main()
