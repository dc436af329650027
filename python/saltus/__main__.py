"""The `saltus` program, without MPI."""

import os
import signal
import sys

from saltus import _core


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.exit(_core.run_command_line([os.fsencode(argument) for argument in sys.argv[1:]]))


if __name__ == "__main__":
    main()
