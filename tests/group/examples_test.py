"""The example of falling back to a cache."""

from interop.interop import Case, need_example
from support.server import Server, reply


class Examples(Case):
    def test_the_cache_answers_only_while_the_circuit_is_open(self):
        server = self.enterContext(Server(reply(200, "fresh"), reply(404), reply(503)))
        fallback = (need_example("fallback"), server.url(), "cache", "state")
        self.assertEqual(self.run_program(*fallback), b"fresh")
        self.assertEqual(self.run_program(*fallback, status=1), b"")

        # Twenty failures in a row open the circuit at once for a client that would wait.
        self.steady("--group", "state", "--wait-for-ready", "--max-attempts", 20, "--base-delay", 0,
                    "--budget-reserve", 20, server.url(), status=1)
        self.assertEqual(self.run_program(*fallback), b"fresh")
        (self.folder / "cache").unlink()
        self.assertEqual(self.run_program(*fallback, status=1), b"")
