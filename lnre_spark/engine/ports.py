"""Sail's port asks for no password, and whoever connects can run code as this user."""

import contextlib
import os
import socket
import stat
from collections.abc import Iterator

Address = tuple[str, int]

_DESCRIPTORS = "/dev/fd"


def can_be_closed() -> bool:
    """Whether this system shows a process its own sockets."""
    if not os.path.isdir(_DESCRIPTORS):
        return False
    with socket.socket() as probe:
        return str(probe.fileno()) in os.listdir(_DESCRIPTORS)


def stop_listening(address: Address) -> bool:
    """Whether the socket was found. Its owner keeps the descriptor, which then leads nowhere."""
    for descriptor, local, peer in _sockets():
        if local == address and peer is None:
            with socket.socket() as idle:
                os.dup2(idle.fileno(), descriptor, inheritable=False)
            return True
    return False


def hang_up_on_others(address: Address) -> None:
    """End each connection to `address` that does not come from this process."""
    sockets = list(_sockets())
    ours = {local for _, local, peer in sockets if peer == address}
    for descriptor, local, peer in sockets:
        if local == address and peer not in ours:
            with contextlib.suppress(OSError), _borrowed(descriptor) as connection:
                connection.shutdown(socket.SHUT_RDWR)


def _sockets() -> Iterator[tuple[int, Address, Address | None]]:
    """This process's internet sockets: the descriptor, its own end and the other."""
    for descriptor in map(int, os.listdir(_DESCRIPTORS)):
        with contextlib.suppress(OSError):  # it has been closed meanwhile
            if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                with _borrowed(descriptor) as each:
                    if each.family in (socket.AF_INET, socket.AF_INET6):
                        yield descriptor, _plain(each.getsockname()), _peer(each)


def _borrowed(descriptor: int) -> socket.socket:
    return socket.socket(fileno=os.dup(descriptor))


def _peer(connection: socket.socket) -> Address | None:
    try:
        return _plain(connection.getpeername())
    except OSError:
        return None


def _plain(address: tuple) -> Address:
    """gRPC writes an IPv4 address in the manner of IPv6."""
    return address[0].removeprefix("::ffff:"), address[1]
