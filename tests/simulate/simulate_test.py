"""steady simulate: its figures, its three kinds of output, and what it refuses."""
import json
import os
import statistics
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from support import BUILD

SEED = os.environ.get("TEST_SEED", "1")
SMALL = {"delays": ["--clients=20"], "herd": ["--clients=100"], "lab": ["--clients=9", "--runs=3"]}


def simulate(*arguments, status=0):
    run = subprocess.run([BUILD / "src/steady", "simulate", *arguments],
                         capture_output=True, text=True, timeout=120, check=False)
    assert run.returncode == status, (run.returncode, run.stderr)
    return run


def rows(*arguments):
    return [json.loads(line) for line in simulate(*arguments, "--json").stdout.splitlines()]


def by_policy(*arguments):
    return {row["policy"]: row for row in rows(*arguments)}


class Lab(unittest.TestCase):
    def test_the_published_figures_are_reproduced_and_a_group_beats_them(self):
        found = by_policy("lab")
        self.assertEqual(list(found),
                         ["immediate", "exponential", "full", "equal", "decorrelated", "group"])
        cost = {name: (row["attempts"], row["slots"]) for name, row in found.items()}
        self.assertEqual(cost["immediate"], (1275, 50))
        self.assertEqual(cost["exponential"], (1275, 1489))
        self.assertAlmostEqual(cost["full"][0], 303, delta=30.3)
        self.assertAlmostEqual(cost["full"][1], 81, delta=8.1)
        self.assertLessEqual(cost["group"][0], 150)
        self.assertLessEqual(cost["group"][1], 81)
        self.assertEqual({row["succeeded"] for row in found.values()}, {50})

    def test_the_figures_follow_the_clients_and_the_options(self):
        found = by_policy("lab", "--clients=4", "--runs=1", "--base-delay=1s", "--max-delay=2s")
        self.assertEqual(found["exponential"]["attempts"], 4 + 3 + 2 + 1)
        self.assertEqual(found["exponential"]["slots"], 4 + 10 + 20 + 20)

    def test_clients_that_give_up_are_not_counted_as_successes(self):
        self.assertEqual(by_policy("lab", "--runs=1", "--max-attempts=3")["immediate"]["succeeded"], 3)


class Limits(unittest.TestCase):
    def test_a_lone_batch_loses_no_row_and_keeps_the_budget_under_each_kind_of_limiter(self):
        found = [row for name in ("fixed 20/", "sliding 20/m", "bucket 2/s", "5 at a", "100 to 10")
                 for row in rows("limits", "--runs=1", f"--limiter={name}", f"--seed={SEED}")
                 if row["hints"] != "any"]
        self.assertEqual({row["hints"] for row in found}, {"none", "retry-after", "quota"})
        for row in found:
            groups = 3 if row["company"] == "3-groups" else 1
            with self.subTest(row):
                self.assertLessEqual(row["extra_percent"], 10 + 1000 * groups / row["rows"] + 0.05)
                if groups == 1 and row["rows"] >= 500:
                    self.assertEqual(row["lost"], 0)
        times = [row["median_percent"] for row in found
                 if row["rows"] >= 500 and row["company"] != "3-groups"]
        self.assertLessEqual(statistics.median(times), 120)

    def test_a_known_rate_takes_the_ideal_time_and_a_lost_row_is_counted(self):
        def alone(*options):
            return rows("limits", "--runs=1", "--limiter=bucket 10/s", *options)[0]

        paced = alone("--rate=9.99/s")
        self.assertEqual((paced["extra_percent"], paced["median_percent"]), (0, 100))
        self.assertGreater(alone("--no-throttle")["lost"], 400)


class Delays(unittest.TestCase):
    def test_each_jitter_fills_its_range(self):
        found = rows("delays", "--base-delay=1s", "--max-delay=4s", "--max-attempts=5")
        self.assertEqual(len(found), 16)
        for row in found:
            ceiling = min(4000, 1000 << row["attempt"] - 2)
            low, high = {"none": (ceiling, ceiling), "full": (0, ceiling),
                         "equal": (ceiling / 2, ceiling),
                         "decorrelated": (1000, 3000 if row["attempt"] == 2 else 4000)}[row["jitter"]]
            with self.subTest(row):
                self.assertTrue(low <= row["min_ms"] <= low + 100)
                self.assertTrue(high - 100 <= row["max_ms"] <= high)
                self.assertTrue(row["min_ms"] <= row["mean_ms"] <= row["max_ms"])

    def test_a_chosen_jitter_and_a_deadline_apply(self):
        found = rows("delays", "--jitter=none", "--deadline=1s", "--clients=2")
        self.assertEqual([row["mean_ms"] for row in found], [100, 200, 400])


class Herd(unittest.TestCase):
    def test_naive_retries_overload_the_server_and_a_group_does_not(self):
        found = by_policy("herd")
        calls = found["naive"]["succeeded"]
        self.assertEqual({row["succeeded"] + row["failed"] for row in found.values()}, {calls})
        self.assertGreater(sum(found["naive"]["load_per_s"][30:40]) / 10, 1000)
        self.assertLess(max(found["steady"]["load_per_s"][30:]), 1000)
        self.assertEqual(found["group"]["overloaded_ms"], 0)
        self.assertLessEqual(found["group"]["requests"], 1.1 * calls + 10)

    def test_a_group_that_waited_does_not_stampede(self):
        row = by_policy("herd", "--wait-for-ready")["group"]
        self.assertLess(row["peak_per_s"], 2500)
        self.assertLess(row["failed"], row["succeeded"] / 10)

    def test_the_options_change_our_rows(self):
        row = by_policy("herd", "--clients=100", "--max-attempts=1")["steady"]
        self.assertEqual(row["requests"], row["succeeded"] + row["failed"])
        self.assertEqual(sum(row["load_per_s"]), 10 * row["requests"])


class Output(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_the_seed_decides_the_output(self):
        for scenario, small in SMALL.items():
            first, again, other = (simulate(scenario, *small, f"--seed={n}").stdout for n in (5, 5, 6))
            self.assertEqual(first, again)
            self.assertNotEqual(first, other)

    def test_the_table_holds_what_the_json_does(self):
        for scenario, small in SMALL.items():
            heading, *lines = simulate(scenario, *small).stdout.split("\n\n")[0].splitlines()
            self.assertEqual([line.split() for line in lines],
                             [[str(row[name]) for name in heading.split()]
                              for row in rows(scenario, *small)])

    def test_each_chart_is_an_svg_with_a_legend(self):
        for scenario, legend in (("delays", "decorrelated"), ("herd", "steady, in one group"),
                                 ("lab", "attempts")):
            path = self.folder / "chart.svg"
            simulate(scenario, *SMALL[scenario], "--svg", path)
            texts = ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")
            self.assertIn(legend, [text.text for text in texts])
            self.assertNotRegex(path.read_text(), r"\b(nan|inf)\b")
            self.assertEqual(simulate(scenario, *SMALL[scenario], "--svg=-").stdout, path.read_text())

    def test_bad_input_is_named_and_nothing_is_written(self):
        for cause, *arguments in (
            ("delays, herd, lab or limits", "stampede"),
            ("no limiter", "limits", "--limiter=sieve"),
            ("--limiter", "lab", "--limiter=fixed"),
            ("clients", "herd", "--clients=0"),
            ("clients", "lab", "--clients=100000"),
            ("runs", "herd", "--runs=3"),
            ("seed", "lab", "--seed=x"),
            ("max-attempts", "delays", "--max-attempts=1"),
            ("deadline", "delays", "--deadline=1ms"),
            ("junk", "herd", "--base-url=junk"),
            ("--group", "herd", "--group", self.folder / "group"),
            ("missing", "lab", "--svg", self.folder / "missing/chart.svg"),
        ):
            with self.subTest(arguments):
                run = simulate("--svg", self.folder / "chart.svg", *arguments, status=2)
                self.assertIn(cause, run.stderr)
                self.assertEqual(run.stdout, "")
                self.assertEqual(list(self.folder.iterdir()), [])
