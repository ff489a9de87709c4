"""Steps that Ctrl-C must not cut in two."""

import contextlib
import signal
import threading
from collections.abc import Iterator

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """A request to stop takes effect only when the block has ended."""
    received: list[int] = []
    handlers = {}
    if threading.current_thread() is threading.main_thread():  # no other may set a handler
        for each in _SIGNALS:
            if signal.getsignal(each) is not None:  # one from outside Python cannot be put back
                handlers[each] = signal.signal(each, lambda number, _: received.append(number))
    try:
        yield
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        if received:
            signal.raise_signal(received[0])
