"""The `sgc` command, also as `python -m sgc`."""

import signal
import sys

from sgc import _native


def main() -> int:
    # Python would only note Ctrl-C, and the command never returns to Python to hear of it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(["sgc", *sys.argv[1:]], _native.__file__)


if __name__ == "__main__":
    sys.exit(main())
