"""Other tests trust the scripted server, so it is checked here against Python's own client."""

import http.client
import unittest

from support.server import Server, drop, hang, raw, reply, reset


def call(server, body=None, timeout=30):
    connection = http.client.HTTPConnection(*server.server_address, timeout=timeout)
    try:
        connection.request("POST", "/charges", body)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


class ScriptedServer(unittest.TestCase):
    def test_steps_play_in_order_and_the_last_repeats(self):
        with Server(reply(503), lambda request: reply(201, request.body)) as server:
            answers = [call(server, iter([b"a", b"bc"])) for _ in range(3)]
        self.assertEqual(answers, [(503, b""), (201, b"abc"), (201, b"abc")])
        self.assertEqual(len(server.connections), 3)

    def test_each_fault_reaches_the_client(self):
        cut = raw(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nx")
        for step, expected, timeout in [
            (drop, http.client.RemoteDisconnected, 30),
            (reset, ConnectionResetError, 30),
            (cut, http.client.IncompleteRead, 30),
            (hang, TimeoutError, 0.03),
        ]:
            with Server(step) as server, self.assertRaises(expected) as caught:
                call(server, timeout=timeout)
            self.assertIs(type(caught.exception), expected)
