"""The listening socket, bound before anything starts so that a bad address is a plain error."""

import errno
import socket

from gestured.errors import GesturedError

SEND_BUFFER_BYTES = 64 << 10
DEAD_PEER_MS = 30_000


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise GesturedError(
                f"port {port} on {host} is already in use. Stop what uses it, or give another --port"
            ) from None
        raise GesturedError(
            f"cannot listen on {host} port {port}: {error.strerror}. Give another --host or --port"
        ) from None
    except TypeError, ValueError:
        raise GesturedError(f"{host[:80]!r} is not a host name or an address. Give another --host") from None
    # Connections inherit these. The last two bound what a client that stops reading can hold, and how long.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, DEAD_PEER_MS)
    return listener


def authority(listener: socket.socket) -> str:
    """The `host:port` of a URL that reaches this socket."""
    host, port = listener.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
