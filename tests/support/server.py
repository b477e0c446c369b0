"""A scripted HTTP/1.1 server on loopback that records what it is sent.

    with Server(drop, reply(201, b"paid")) as server:
        ... call server.url("/charges") ...
        assert server.requests[1].headers["idempotency-key"]

The nth request gets the nth step, and the last step repeats. A step is any function of the
request; it may return another step to perform, which is how a handler chooses its answer.
"""

from __future__ import annotations

import contextlib
import functools
import http.client
import select
import socket
import socketserver
import struct
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import Optional

PATIENCE_S = 30


@dataclass
class Request:
    method: str
    target: str
    headers: http.client.HTTPMessage
    body: bytes
    socket: socket.socket


Step = Callable[[Request], Optional["Step"]]


class HangUp(ConnectionError):
    """Ends the connection."""


def reply(
    status: int = 200, body: bytes | str = b"", headers: Mapping[str, str] | None = None
) -> Step:
    """A well-formed reply."""
    content = body.encode() if isinstance(body, str) else body
    fields = {"Content-Length": str(len(content)), **(headers or {})}
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    head = f"HTTP/1.1 {status} Status\r\n{lines}\r\n".encode()
    return lambda request: raw(head if request.method == "HEAD" else head + content, then=None)


def drop(_request: Request) -> None:
    """Closes without a word."""
    raise HangUp


def reset(request: Request) -> None:
    """Closes with a TCP reset."""
    request.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    raise HangUp


def hang(request: Request) -> None:
    """Says nothing until the client leaves."""
    _stay(request, None)


def raw(data: bytes, then: Step | None = drop) -> Step:
    """Sends the bytes as they are, and goes on with another step."""

    def step(request: Request) -> Step | None:
        request.socket.sendall(data)
        return then

    return step


def delay(seconds: float, then: Step) -> Step:
    """Waits before another step."""

    def step(request: Request) -> Step:
        _stay(request, seconds)
        return then

    return step


def endless(head: bytes, piece: bytes, pause_s: float = 0) -> Step:
    """Sends the head, then the piece again and again."""

    def more(_request: Request) -> Step:
        return raw(piece, then=delay(pause_s, more))

    return raw(head, then=more)


def refusing_url() -> str:
    """A URL whose port refuses connections, and is reserved so that it always will."""
    return f"http://127.0.0.1:{_reserved_socket().getsockname()[1]}/"


@functools.cache
def _reserved_socket() -> socket.socket:
    reserved = socket.socket()
    reserved.bind(("127.0.0.1", 0))
    return reserved


def _stay(request: Request, seconds: float | None) -> None:
    watch = select.poll()
    watch.register(request.socket, select.POLLRDHUP)
    if watch.poll(None if seconds is None else seconds * 1000):
        raise HangUp


def _read_exactly(stream: BufferedIOBase, length: int) -> bytes:
    data = stream.read(length)
    if len(data) < length:
        raise HangUp
    return data


def _read_body(stream: BufferedIOBase, headers: http.client.HTTPMessage) -> bytes:
    if "Transfer-Encoding" not in headers:
        return _read_exactly(stream, int(headers.get("Content-Length", 0)))
    chunks: list[bytes] = []
    while line := stream.readline():
        length = int(line, 16)
        chunks.append(_read_exactly(stream, length + 2)[:length])
        if length == 0:
            return b"".join(chunks)
    raise HangUp


class _Connection(socketserver.StreamRequestHandler):
    server: Server

    def handle(self) -> None:
        if self.connection.family == socket.AF_INET:
            self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        with contextlib.suppress(ConnectionError):
            while line := self.rfile.readline():
                method, target, _version = line.decode("latin-1").split(" ")
                headers = http.client.parse_headers(self.rfile)
                body = _read_body(self.rfile, headers)
                request = Request(method, target, headers, body, self.connection)
                step: Step | None = self.server.record(request)
                while step:
                    step = step(request)


class Server(socketserver.ThreadingTCPServer):
    """Serves from its creation until `stop`, or the end of a `with` block.

    With a `path` it listens on that Unix socket, where it can stand in for any host name."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, *steps: Step, path: Path | None = None) -> None:
        self.address_family = socket.AF_UNIX if path else socket.AF_INET
        super().__init__(str(path) if path else ("127.0.0.1", 0), _Connection)
        self.requests: list[Request] = []
        self.connections: list[socket.socket] = []
        self._steps = steps or (reply(),)
        self._arrived = threading.Condition()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def url(self, path: str = "/") -> str:
        return f"http://127.0.0.1:{self.server_address[1]}{path}"

    def await_requests(self, count: int) -> None:
        with self._arrived:
            if not self._arrived.wait_for(lambda: len(self.requests) >= count, PATIENCE_S):
                raise TimeoutError(f"{len(self.requests)} of {count} requests arrived")

    def stop(self) -> None:
        self.shutdown()
        self.server_close()
        for connection in self.connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def record(self, request: Request) -> Step:
        with self._arrived:
            self.requests.append(request)
            self._arrived.notify_all()
            return self._steps[min(len(self.requests), len(self._steps)) - 1]

    def get_request(self) -> tuple[socket.socket, object]:
        connection, address = super().get_request()
        self.connections.append(connection)
        return connection, address

    def shutdown_request(self, request: object) -> None:
        # The default shuts the socket down first, which would send a FIN ahead of a reset.
        assert isinstance(request, socket.socket)
        request.close()

    def __exit__(self, *_exception: object) -> None:
        self.stop()
