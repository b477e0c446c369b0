"""Our metrics and alert rules, judged by Prometheus's own promtool."""

import re

from interop.interop import STEADY, Case, need_program
from support import SOURCE
from support.server import Server, drop, reply

# Pairs of these would be one series if they were only cut short or cleaned.
NAMES = ['a"} 1 \\', "naïve", "bad\udcff", "bad\udcfe", "é" * 200 + "1", "é" * 200 + "2"]


class Promtool(Case):
    def setUp(self):
        super().setUp()
        self.promtool = need_program("promtool")
        self.server = self.enterContext(Server(drop, reply(503), reply(200)))

    def metrics(self, *arguments):
        self.steady("--base-delay", "1ms", "--metrics", "metrics", *arguments, self.server.url())
        return (self.folder / "metrics").read_text()

    def test_metrics_pass_whatever_the_names(self):
        for name in NAMES:
            text = self.metrics("--group", "state", "--service", name, "--scope", name)
        self.run_program(self.promtool, "check", "metrics", stdin=text.encode())
        series = [line.rpartition(" ")[0] for line in text.splitlines() if line[0] != "#"]
        self.assertEqual(len(set(series)), len(series))
        self.assertEqual(text.count("\nclient_hedges_total{"), len(NAMES))
        self.assertEqual(text.count("\nclient_retry_budget_tokens{"), len(NAMES))
        self.assertEqual(self.run_program(STEADY, "status", "--prometheus", "state").decode(), text)

    def test_the_alert_rules_fire_when_they_should(self):
        self.run_program(self.promtool, "test", "rules", SOURCE / "tests/telemetry/alerts_test.yml")

    def test_the_rules_and_the_manual_name_the_metrics_that_exist(self):
        def names(path):
            return set(re.findall(r"\bclient_\w+", (SOURCE / path).read_text()))

        families = set(re.findall(r"# TYPE (\w+)", self.metrics()))
        self.assertLessEqual(names("examples/alerts.yml"), families)
        self.assertEqual(names("doc/telemetry.md"), families)
