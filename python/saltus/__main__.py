"""The `saltus` program, without MPI."""

import os
import signal
import sys

from saltus import _core
from saltus._games import Game, factory_of


def _open_game(config: _core.Config) -> Game | str:
    """For `saltus eval` on a run that was trained on a Gymnasium id. A text says why it cannot."""
    try:
        return Game(config, factory_of(config.gymnasium())())
    except (ValueError, ImportError) as error:
        return (
            f"cannot make {config.gymnasium()} ({error}); train on an id of your own as "
            '"module:Name-v0", and put that module on PYTHONPATH'
        )


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.exit(
        _core.run_command_line([os.fsencode(argument) for argument in sys.argv[1:]], _open_game)
    )


if __name__ == "__main__":
    main()
