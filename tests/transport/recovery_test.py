"""Connections and addresses that fail, over TLS and HTTP/2 too, are not tried again and again."""
import itertools
import json
import socket
import ssl
import threading
import time

from command.case import CHARGE, Case
from transport.tls_server import (GOAWAY, HTTP_1_1_REQUIRED, INTERNAL_ERROR, REFUSED_STREAM,
                                  Listener, answer_all, certificate, frame, heads, ok, reply, reset,
                                  streams)

HTTP1, HTTP2 = ["http/1.1"], ["h2", "http/1.1"]
LARGE = 8 << 20


def stay_silent(connection, _number):
    while connection.recv(65536):
        pass


class Transport(Case):
    runs = itertools.count()

    def listen(self, *arguments, **options):
        return self.enterContext(Listener(*arguments, **options))

    def call(self, *arguments, status=0):
        """Returns the history."""
        self.steady("--cacert", certificate(), "--report", "report", *arguments, status=status)
        return self.report()["history"]

    def batch(self, url, count, *arguments, method="POST"):
        rows = (json.dumps({"id": n, "method": method, "url": url}) + "\n" for n in range(count))
        self.write("rows", "".join(rows))
        output = self.steady("batch", "--cacert", certificate(), "--journal",
                             f"{next(self.runs)}.journal", *arguments, "rows")
        self.rows = [json.loads(line) for line in output.splitlines()]


class Addresses(Transport):
    def by_name(self, port, count, scheme="http"):
        addresses = ",".join(f"127.0.0.{n + 1}" for n in range(count))
        return "--resolve", f"api.test:{port}:{addresses}", f"{scheme}://api.test:{port}/"

    def test_each_retry_goes_to_the_next_address(self):
        first = self.listen(lambda connection, _: connection.recv(65536))
        others = [self.listen(talk, address=(f"127.0.0.{n + 2}", first.port))
                  for n, talk in enumerate((first.talk, answer_all))]
        self.assertEqual(len(self.call(*self.by_name(first.port, 3))), 3)
        self.assertEqual([server.connections for server in (first, *others)], [1, 1, 1])

    def test_an_address_that_hangs_in_the_handshake_is_passed_over(self):
        hung = self.listen(stay_silent)
        self.listen(answer_all, HTTP1, address=("127.0.0.2", hung.port))
        self.call("--connect-timeout", "500ms", *CHARGE, *self.by_name(hung.port, 2, "https"))
        self.assertEqual(hung.connections, 1)

    def test_if_the_next_address_is_dead_the_same_attempt_returns_to_the_first(self):
        server = self.listen(lambda connection, n: answer_all(connection) if n else None)
        refusing = self.enterContext(socket.socket())
        refusing.bind(("127.0.0.2", server.port))
        self.assertEqual(len(self.call(*self.by_name(server.port, 2))), 2)

    def test_if_the_next_address_swallows_packets_the_same_attempt_returns_too(self):
        server = self.listen(lambda connection, n: answer_all(connection) if n else None)
        address = ("127.0.0.2", server.port)
        self.enterContext(socket.create_server(address, backlog=0))
        self.enterContext(socket.create_connection(address))  # its queue is now full
        self.assertEqual(len(self.call("--connect-timeout", 1.5, *self.by_name(server.port, 2))), 2)

    def test_ip_version_leaves_out_the_other_addresses(self):
        server = self.listen(answer_all)
        self.call("--ip-version", "6", "--resolve", f"api.test:{server.port}:127.0.0.1,[::1]",
                  "--max-attempts", 1, f"http://api.test:{server.port}/", status=1)
        self.assertEqual(server.connections, 0)


class Http2(Transport):
    def test_a_silent_connection_is_dropped_and_the_rest_share_one_new_one(self):
        dropped = threading.Event()

        def talk(connection, number):
            try:
                for stream in streams(connection):
                    if number > 0:
                        dropped.wait()
                    if number > 0 or stream == 1:
                        connection.sendall(ok(stream))
            finally:
                dropped.set()
        server = self.listen(talk, HTTP2)
        self.batch(server.url, 20, "--concurrency", 4, "--attempt-timeout", "500ms", method="GET")
        self.assertEqual(server.connections, 2)

    def test_writes_that_wait_on_a_connection_that_is_left_still_get_their_replies(self):
        left = threading.Event()

        def talk(connection, number):
            requests = streams(connection)
            if number == 0:
                *slow, broken = (next(requests) for _ in range(3))
                connection.sendall(reset(broken, INTERNAL_ERROR))
                left.wait()
                connection.sendall(b"".join(map(ok, slow)))
            for stream in requests:
                left.set()
                connection.sendall(ok(stream))
        server = self.listen(talk, HTTP2)
        self.batch(server.url, 3, "--server-dedupes", "--max-attempts", 2, "--concurrency", 3, "-m", 20)
        self.assertEqual(sorted(row["attempts"] for row in self.rows), [1, 1, 2])
        self.assertEqual(server.connections, 2)

    def test_a_second_attempt_has_a_new_connection_and_the_first_stays_open(self):
        company = threading.Event()

        def talk(connection, number):
            for stream in streams(connection):
                if number > 0:
                    company.set()
                elif company.wait():
                    connection.sendall(ok(stream))
        history = self.call("-m", 3, self.listen(talk, HTTP2).url)
        self.assertEqual([attempt["status"] for attempt in history], [200, None])

    def test_a_demand_for_http_1_1_is_obeyed_and_each_write_arrives_once(self):
        for answered in (0, 3):
            arrived = []

            def talk(connection, number):
                if connection.selected_alpn_protocol() != "h2":
                    for _ in heads(connection):
                        arrived.append("1.1")
                        connection.sendall(reply())
                    return
                for count, stream in enumerate(streams(connection), answered * number):
                    arrived.extend(["2"] * (count < answered))
                    connection.sendall(ok(stream) if count < answered
                                       else reset(stream, HTTP_1_1_REQUIRED))
            with self.subTest(answered):
                self.batch(self.listen(talk, HTTP2).url, 40, "--concurrency", 30)
                self.assertEqual(sorted(arrived), ["1.1"] * (40 - answered) + ["2"] * answered)

    def test_a_goaway_that_covers_the_stream_proves_nothing_whatever_its_code(self):
        for code in (0, REFUSED_STREAM, HTTP_1_1_REQUIRED):
            def talk(connection, _number):
                for stream in streams(connection):
                    connection.sendall(frame(GOAWAY, 0, 0, stream.to_bytes(4) + code.to_bytes(4)))
                    return
            with self.subTest(code):
                history = self.call(*CHARGE, self.listen(talk, HTTP2).url, status=3)
                self.assertEqual([attempt["sent"] for attempt in history], [True])


class Uploads(Transport):
    def upload(self, talk, status):
        self.write("large", bytes(LARGE))
        return self.call("--data-binary", "@large", self.listen(talk, HTTP1).url, status=status)

    def test_an_early_refusal_is_seen(self):
        def talk(connection, _number):
            for _ in heads(connection):
                return connection.sendall(reply(413))
        self.assertEqual([attempt["status"] for attempt in self.upload(talk, 1)], [413])

    def test_after_a_417_the_next_attempt_does_not_ask(self):
        seen = []

        def talk(connection, _number):
            for head, read_body in heads(connection):
                asks = b"expect: 100-continue" in head
                seen.append(None if asks else len(read_body()))
                connection.sendall(reply(417 if asks else 200))
        self.assertEqual([attempt["sent"] for attempt in self.upload(talk, 0)], [False, True])
        self.assertEqual(seen, [None, LARGE])


class StrayBytes(Transport):
    def test_they_never_answer_the_next_request(self):
        # They follow a reply, in its own record or the next. Their connection answers no more.
        first, stray = reply(503, b"x" * 20), reply(200, b"stray")
        for protocols in (None, HTTP1):
            for writes in ([first + stray], [first, stray]):
                def talk(connection, number):
                    requests = heads(connection)
                    next(requests)
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 1)
                    for data in writes if number == 0 else [reply(402)]:
                        connection.sendall(data)
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 0)
                    stay_silent(connection, number)
                with self.subTest(protocols=protocols, writes=len(writes)):
                    history = self.call(self.listen(talk, protocols).url, status=1)
                    statuses = [attempt["status"] for attempt in history if attempt["status"]]
                    self.assertEqual(statuses, [503, 402])


class Timings(Transport):
    """The server's waits are the least that each step can take."""

    def test_the_handshake_and_the_server_are_told_apart(self):
        server = self.listen(None, HTTP1)
        context, server.context = server.context, None

        def talk(connection, _number):
            time.sleep(0.1)
            with context.wrap_socket(connection, server_side=True) as secure:
                for count, _ in enumerate(heads(secure)):
                    time.sleep(0.05)
                    secure.sendall(reply(200 if count else 503))
        server.talk = talk
        first, second = self.call("-v", server.url)
        steps = [first[name] for name in ("dns_ms", "connect_ms", "tls_ms")]
        self.assertGreater(first["connect_ms"], 0)
        self.assertGreater(first["tls_ms"], 0)
        self.assertGreaterEqual(first["first_byte_ms"], 150)
        self.assertGreaterEqual(first["first_byte_ms"], sum(steps) + 50)
        self.assertEqual([second[name] for name in ("dns_ms", "connect_ms", "tls_ms")], [0, 0, 0])
        for attempt in first, second:
            self.assertLessEqual(attempt["first_byte_ms"], attempt["elapsed_ms"])
            self.assertEqual(attempt["peer"], f"127.0.0.1:{server.port}")
        self.assertRegex(self.stderr, rf"127.0.0.1:{server.port}: DNS .* TLS .* first byte at")

    def test_a_handshake_that_hangs_shows_as_tls(self):
        url = self.listen(stay_silent).url.replace("http", "https")
        (attempt,) = self.call("--connect-timeout", "400ms", "--max-attempts", 1, url, status=1)
        self.assertGreater(attempt["tls_ms"], attempt["dns_ms"] + attempt["connect_ms"])
        self.assertIsNone(attempt["first_byte_ms"])


class Options(Transport):
    def test_tls_min_refuses_an_older_server(self):
        server = self.listen(answer_all, HTTP1)
        server.context.maximum_version = ssl.TLSVersion.TLSv1_2
        self.call("--tls-min", "1.2", server.url)
        self.assertEqual(self.call("--tls-min", "1.3", server.url, status=1)[0]["fault"], "tls")

    def test_protocols_binds_redirects(self):
        secure = self.listen(answer_all, HTTP1)

        def talk(connection, _number):
            for _ in heads(connection):
                connection.sendall(b"HTTP/1.1 302 Found\r\nContent-Length: 0\r\nLocation: %s\r\n\r\n"
                                   % secure.url.encode())
        self.call("-L", "--protocols", "http", self.listen(talk).url, status=1)
        self.assertIn("protocols", self.stderr)
        self.assertEqual(secure.connections, 0)
