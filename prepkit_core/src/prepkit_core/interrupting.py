"""Ctrl-C as a request to end the search early."""

import contextlib
import logging
import signal
import threading
from collections.abc import Iterator

from prepkit_core.clock import Clock

logger = logging.getLogger("prepkit")


@contextlib.contextmanager
def interruptible(clock: Clock) -> Iterator[None]:
    """The first Ctrl-C ends the search with its best so far; the second aborts."""

    def stop_search(*_: object) -> None:
        clock.interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        logger.warning("Ending the search with its best so far. Press Ctrl-C again to abort.")

    previous = signal.signal(signal.SIGINT, stop_search)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def ctrl_c_is_free() -> bool:
    """Whether Ctrl-C would raise KeyboardInterrupt here. A program's own handler is left alone."""
    in_main = threading.current_thread() is threading.main_thread()
    return in_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler
