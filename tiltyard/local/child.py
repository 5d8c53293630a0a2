"""Runs `transformers serve`, and ends it when the parent is gone, even if the parent was killed."""

import os
import signal
import subprocess
import sys
import threading

# On a processor, the half precision that most models ship in reads a prompt several times slower.
_SERVE = """
import sys, torch
from transformers.cli.transformers import main
sys.argv += [] if torch.accelerator.is_available() else ["--dtype", "float32"]
main()
"""


def main() -> None:
    server = subprocess.Popen([sys.executable, "-c", _SERVE, "serve", *sys.argv[1:]], stdin=subprocess.DEVNULL)

    def stop_with_parent() -> None:
        # The parent holds the other end of standard input and never writes to it.
        os.read(sys.stdin.fileno(), 1)
        server.kill()

    threading.Thread(target=stop_with_parent, daemon=True).start()
    server.wait()
    if os.name == "posix":
        # The server keeps each model in a process of its own; all are in the group that this one leads.
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
