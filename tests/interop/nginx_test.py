"""TLS, HTTP/2, ranges, compression and Unix sockets against nginx."""
from interop import Case, LossyLink
from nginx import Nginx


def setUpModule():
    global nginx
    nginx = Nginx()


class Tls(Case):
    def assert_refused_unsent(self, *arguments):
        self.steady("--json", "{}", *arguments, status=1)
        self.assertEqual((self.report["stop"], self.report["attempts"], self.report["status"]),
                         ("permanent", 1, None))

    def test_an_unknown_authority_is_refused_by_default(self):
        self.assert_refused_unsent(nginx.https + "/about")
        self.assertIn("certificate", self.report["message"])

    def test_a_ca_file_is_trusted(self):
        self.assertEqual(self.steady("--cacert", nginx.ca, nginx.https + "/text"), nginx.text)

    def test_a_certificate_for_another_name_is_refused(self):
        self.assert_refused_unsent("--cacert", nginx.ca, f"https://localhost:{nginx.tls}/about")

    def test_only_the_pinned_key_is_accepted(self):
        pinned = ("--cacert", nginx.ca, nginx.https + "/about", "--pinned-pubkey")
        self.steady(*pinned, nginx.pin("server"))
        self.assert_refused_unsent(*pinned, nginx.pin("client"))

    def test_a_client_certificate_is_presented(self):
        call = ("--cacert", nginx.ca, f"https://127.0.0.1:{nginx.mutual}/")
        self.steady(*call, status=1)
        self.assertEqual(self.report["status"], 400)
        body = self.steady(*call, "--cert", nginx.folder / "client.pem",
                           "--key", nginx.folder / "client.key")
        self.assertEqual(body, b"CN=client")

    def test_an_encrypted_key_opens_with_its_password(self):
        nginx.openssl("pkey", "-in", "client.key", "-aes128", "-passout", "pass:sesame",
                      "-out", "locked.key")
        call = ("--cacert", nginx.ca, "--cert", nginx.folder / "client.pem",
                "--key", nginx.folder / "locked.key", f"https://127.0.0.1:{nginx.mutual}/")
        self.assertEqual(self.steady(*call, "--key-password", "sesame"), b"CN=client")
        self.steady(*call, "--key-password", "wrong", status=2)

    def test_a_write_is_not_sent_on_a_connection_that_was_closed_while_idle(self):
        row = {"url": f"https://127.0.0.1:{nginx.impatient}/", "json": {}}
        for version in ("--http1.1", "--http2"):
            with self.subTest(version):
                rows = self.batch([row] * 2, "--no-journal", "--cacert", nginx.ca, version,
                                  "--rate", "2/s")
                self.assertEqual([row["attempts"] for row in rows], [1, 1])
                self.assertNotEqual(rows[0]["body"], rows[1]["body"])


class Http2(Case):
    def connections_of_a_batch(self, *arguments):
        rows = self.batch([{"url": nginx.https + "/slow"}] * 40, "--cacert", nginx.ca,
                          "--concurrency", 40, *arguments)
        self.assertEqual(len(rows), 40)
        return {tuple(row["body"].split()) for row in rows}

    def test_calls_in_flight_together_share_one_connection(self):
        self.assertEqual([version for version, _ in self.connections_of_a_batch()], ["HTTP/2.0"])

    def test_http_1_1_can_be_asked_for(self):
        connections = self.connections_of_a_batch("--http-version", "1.1")
        self.assertEqual({version for version, _ in connections}, {"HTTP/1.1"})


class Bodies(Case):
    def test_a_cut_download_resumes_with_a_range(self):
        link = self.enterContext(LossyLink(nginx.plain, lambda _: 400_000))
        self.steady("-o", "big", "--base-delay", "1ms", f"http://127.0.0.1:{link.port}/big")
        self.assertEqual((self.folder / "big").read_bytes(), nginx.big)
        self.assertEqual([entry["status"] for entry in self.report["history"]], [200, 206, 206])

    def test_a_file_that_changed_is_not_spliced(self):
        path, newer = nginx.files / "changing", nginx.big[::-1] + b"!"
        path.write_bytes(nginx.big)

        def cut_and_then_change(connection):
            if connection == 0:
                return 400_000
            path.write_bytes(newer)
            return None
        link = self.enterContext(LossyLink(nginx.plain, cut_and_then_change))
        self.steady("-o", "out", "--base-delay", "1ms", f"http://127.0.0.1:{link.port}/changing")
        self.assertEqual((self.folder / "out").read_bytes(), newer)

    def test_gzip_is_decoded(self):
        reply = self.steady("--compressed", "-i", nginx.http + "/text")
        self.assertIn(b"content-encoding: gzip", reply[:1000].lower())
        self.assertTrue(reply.endswith(b"\n" + nginx.text))

    def test_an_upload_arrives_whole_over_http_2(self):
        self.steady("--cacert", nginx.ca, "-T", nginx.files / "big", nginx.https + "/put/copy")
        self.assertEqual((nginx.files / "put/copy").read_bytes(), nginx.big)

    def test_a_unix_socket_replaces_the_address(self):
        body = self.steady("--unix-socket", nginx.folder / "socket", "http://localhost/text")
        self.assertEqual(body, nginx.text)
