"""Calls to nginx through tinyproxy, which wants a password."""
from interop import Case, free_ports, listening, need_program, start_server
from nginx import Nginx


def setUpModule():
    global nginx, proxy, stranger
    tinyproxy = need_program("tinyproxy")
    nginx = Nginx()
    [port] = free_ports(1)
    configuration = nginx.folder / "tinyproxy.conf"
    configuration.write_text(f"Listen 127.0.0.1\nPort {port}\nTimeout 60\nMaxClients 16\n"
                             f"ConnectPort {nginx.tls}\nBasicAuth clerk sesame\n")
    start_server([tinyproxy, "-d", "-c", configuration], listening(port))
    proxy, stranger = f"http://clerk:sesame@127.0.0.1:{port}", f"http://127.0.0.1:{port}"


class Proxy(Case):
    def test_plain_http_goes_through_the_proxy(self):
        self.assertIn(b"tinyproxy", self.steady("-i", "--proxy", proxy, nginx.http + "/about"))

    def test_the_environment_names_a_proxy_unless_the_option_says_none(self):
        call, env = ("-i", nginx.http + "/about"), {"http_proxy": proxy}
        self.assertIn(b"tinyproxy", self.steady(*call, env=env))
        self.assertNotIn(b"tinyproxy", self.steady("--proxy", "", *call, env=env))

    def test_https_is_tunnelled_and_the_tunnels_reply_is_not_the_servers(self):
        reply = self.steady("-i", "--proxy", proxy, "--cacert", nginx.ca, nginx.https + "/missing",
                            status=1)
        self.assertEqual(self.report["status"], 404)
        self.assertNotIn(b"Connection established", reply)

    def test_the_server_is_still_verified_inside_a_tunnel(self):
        self.steady("--proxy", proxy, nginx.https + "/about", status=1)
        self.assertIn("certificate", self.report["message"])
        self.assertNotIn("sesame", str(self.report))

    def test_a_write_whose_tunnel_is_refused_has_failed(self):
        self.steady("--proxy", stranger, "--cacert", nginx.ca, "--json", "{}",
                    nginx.https + "/about", status=1)
        self.assertEqual((self.report["stop"], self.report["attempts"]), ("permanent", 1))
        self.assertIn("407", self.report["message"])
