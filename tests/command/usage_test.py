"""Reading flags, and the help, man page and completion that describe them."""
import re
import subprocess

from case import CHARGE, Case
from support import SOURCE
from support.server import drop, reply


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][\w.-]*\w", text.replace("[no-]", "")))


class Parsing(Case):
    def test_a_boolean_has_three_spellings_and_the_last_wins(self):
        for flags, status in ((("--server-dedupes",), 0), (("--server-dedupes=false",), 3),
                              (("--server-dedupes", "--no-server-dedupes"), 3)):
            self.steady(self.server(drop, reply()).url(), *flags, "--base-delay", 0, *CHARGE,
                        status=status)

    def test_the_url_may_be_a_flag_relative_or_after_two_dashes(self):
        api = self.server()
        self.steady("--url", api.url("/a"))
        self.steady("--base-url", api.url("/v1/"), "--", "-b")
        self.assertEqual([r.target for r in api.requests], ["/a", "/v1/-b"])

    def test_a_value_may_look_like_a_flag_where_that_is_plainly_meant(self):
        self.assertEqual(self.sent("--data=-s", "-d", "--json", "--data", "-5").body,
                         b"-s&--json&-5")

    def test_a_mistake_is_named_without_the_secret_beside_it(self):
        for cause, *flags in (("--baerer", "--baerer=hush"), ("-%", "-s%hush"),
                              ("--server", "--server"), ("--trace", "--trace", "hush"),
                              ("--deadline", "--deadline"), ("--header", "-H"),
                              ("no value", "--silent=hush"), ("soon", "-m", "soon"),
                              ("--retry", "--retry", "-1"), ("--cacert", "-k"),
                              ("too many", "hush"), ("one URL", "--url", "hush"),
                              ("exclude", "-dx", "-Fa=b"), ("exclude", "-I", *CHARGE),
                              ("twice", "-Ta", "-Tb"), ("key", "--idempotency-key", ""),
                              ("method", "-X", "A B"), ("a flag follows", "--idempotency-key", "-s"),
                              ("a flag follows", "--idempotency-key", "--bearer=hush")):
            self.assert_refused(cause, *flags)

    def test_no_url_or_a_late_subcommand_gets_advice(self):
        self.steady(status=2)
        self.assertIn("--help", self.stderr)
        self.steady("-s", "manual", "x", status=2)
        self.assertIn("must come first", self.stderr)

    def test_bad_usage_is_told_even_when_silent_and_keeps_the_old_report(self):
        self.write("report", "old")
        self.steady("-s", "--report", "report", "ftp://127.0.0.1/", status=2)
        self.assertIn("http", self.stderr)
        self.assertEqual(self.read("report"), b"old")


class Descriptions(Case):
    def help(self, *subcommand):
        return self.steady(*subcommand, "--help").decode()

    def all_flags(self):
        listing = self.help().split("Subcommands")[1].split("\n\n")[0]
        texts = [self.help(), *map(self.help, re.findall(r"(?m)^  (\w+)", listing))]
        self.assertGreater(len(texts), 2)
        return flags_in("\n".join(re.findall(r"(?m)^  (?:-., )?--\S+", "\n".join(texts))))

    def complete(self, *words):
        script = 'COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _steady; echo "${COMPREPLY[*]}"'
        return subprocess.check_output(
            ["bash", "-c", self.steady("completion").decode() + script, "bash", "steady", *words],
            text=True).split()

    def test_version_names_libcurl(self):
        self.assertRegex(self.steady("--version").decode(), r"^steady \d.*\n.*libcurl/")

    def test_help_lists_every_option_and_fits_a_terminal(self):
        options = re.findall(r"(?m)^\| `([a-z-]+)` \| `", (SOURCE / "doc/options.md").read_text())
        self.assertGreater(len(options), 40)
        self.assertLessEqual({f"--{name}" for name in options}, flags_in(self.help()))
        self.assertLessEqual(max(map(len, self.help().splitlines())), 80)

    def test_no_flag_is_defined_twice(self):
        for pattern in (r"(?m)^  (?:-., )?--(?:\[no-\])?(\S+)", r"(?m)^  -(.), "):
            names = re.findall(pattern, self.help())
            self.assertEqual(sorted(names), sorted(set(names)))

    def test_the_man_page_has_every_flag_and_invents_none(self):
        manual = self.steady("manual").decode().replace("\\-", "-")
        self.assertEqual({flag.replace("--no-", "--") for flag in flags_in(manual)},
                         {flag.replace("--no-", "--") for flag in self.all_flags()})

    def test_the_manual_names_only_flags_that_exist(self):
        page = re.sub(r"(?m)^mlr .*", "", (SOURCE / "doc/command.md").read_text())
        named = flags_in(page.replace("--no-", "--"))
        self.assertLessEqual(named - {"--name"},
                             {flag.replace("--no-", "--") for flag in self.all_flags()})

    def test_completion_offers_flags_choices_and_subcommands(self):
        self.assertEqual(self.complete("--no-br"), ["--no-breaker"])
        self.assertEqual(self.complete("--profile", "=", "st"), ["stripe"])
        self.assertEqual(self.complete("--hedge", ""), ["auto", "none"])
        self.assertEqual(self.complete("man"), ["manual"])
        self.assertEqual(self.complete("manual", "--"), ["--help", "--version"])
