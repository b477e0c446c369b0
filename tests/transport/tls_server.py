"""A server on loopback that gives each connection to a function, and just enough HTTP/2."""
import contextlib
import functools
import socket
import ssl
import threading

from interop.interop import certificate

HEADERS, RST_STREAM, SETTINGS, GOAWAY = 1, 3, 4, 7
INTERNAL_ERROR, REFUSED_STREAM, HTTP_1_1_REQUIRED = 2, 7, 13


class Listener:
    """talk(connection, number) runs on a thread. With protocols, the connection is under TLS."""

    def __init__(self, talk, protocols=None, address=("127.0.0.1", 0)):
        self.talk, self.connections, self.context = talk, 0, None
        if protocols:
            self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.context.load_cert_chain(certificate())
            self.context.set_alpn_protocols(protocols)
        self.socket = socket.create_server(address)
        self.port = self.socket.getsockname()[1]
        self.url = f"http{'s' if protocols else ''}://127.0.0.1:{self.port}/"
        threading.Thread(target=self.accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.shutdown(socket.SHUT_RDWR)
        self.socket.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while connection := self.socket.accept()[0]:
                self.connections += 1
                threading.Thread(target=self.serve, args=(connection, self.connections - 1),
                                 daemon=True).start()

    def serve(self, connection, number):
        with contextlib.suppress(OSError), connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self.context:
                connection = self.context.wrap_socket(connection, server_side=True)
            with connection:
                self.talk(connection, number)


def heads(connection):
    """Yields each HTTP/1.1 request's head, and a function that reads its body."""
    with connection.makefile("rb") as source:
        while head := b"".join(iter(lambda: source.readline().strip(b"\r\n").lower() + b"\n", b"\n")):
            length = head.partition(b"content-length:")[2].partition(b"\n")[0]
            yield head, functools.partial(source.read, int(length or 0))


def reply(status=200, body=b""):
    return b"HTTP/1.1 %d Status\r\nContent-Length: %d\r\n\r\n%s" % (status, len(body), body)


def answer_all(connection, _number=None):
    for _head, read_body in heads(connection):
        read_body()
        connection.sendall(reply())


def frame(kind, flags, stream, payload=b""):
    return len(payload).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + payload


def ok(stream):
    return frame(HEADERS, 5, stream, b"\x88")


def reset(stream, code):
    return frame(RST_STREAM, 0, stream, code.to_bytes(4))


def streams(connection):
    """Yields the id of each HTTP/2 request, once it is whole."""
    with connection.makefile("rb") as source:
        source.read(24)
        connection.sendall(frame(SETTINGS, 0, 0))
        while head := source.read(9):
            source.read(int.from_bytes(head[:3]))
            if head[3] == SETTINGS and not head[4]:
                connection.sendall(frame(SETTINGS, 1, 0))
            if head[3] <= HEADERS and head[4] & 1:
                yield int.from_bytes(head[5:])
