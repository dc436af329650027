"""Delays Ctrl-C, so that the weights never stop halfway through a step."""

import signal
import threading
from types import FrameType
from typing import Any


class Delay:
    """Inside `with`, Ctrl-C waits until the end or until `release`."""

    def __init__(self) -> None:
        self._handler: Any = None
        self._pending = False

    def __enter__(self) -> None:
        handler = signal.getsignal(signal.SIGINT)
        if threading.current_thread() is threading.main_thread() and callable(handler):
            self._handler = handler
            signal.signal(signal.SIGINT, self._note)

    def __exit__(self, *error: object) -> None:
        self.release()

    def release(self) -> None:
        handler, self._handler = self._handler, None
        if handler is not None:
            signal.signal(signal.SIGINT, handler)
        if self._pending:
            self._pending = False
            handler(signal.SIGINT, None)

    def _note(self, number: int, frame: FrameType | None) -> None:
        self._pending = True
