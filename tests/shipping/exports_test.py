"""The shared libraries export what the public headers declare, and only the journal uses more."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import BUILD, SOURCE

sys.path.insert(0, str(SOURCE / "build-aux"))
from api import read_headers

VERSION = re.search(r"^Version: (.*)", (BUILD / "lib/libsteady.pc").read_text(), re.M)[1]
HEADERS = read_headers(SOURCE / "include/steady")
LIBRARIES = {
    "libsteady": [header for header in HEADERS if header.name not in ("journal", "worker", "postgres")],
    "libsteady-journal": [header for header in HEADERS if header.name in ("journal", "worker")],
}
if any(BUILD.glob("lib/**/libsteady-postgres.la")):
    LIBRARIES["libsteady-postgres"] = [header for header in HEADERS if header.name == "postgres"]


def inspect(library, *tool):
    path = next(BUILD.glob(f"lib/**/.libs/{library}.so"))
    return subprocess.check_output([*tool, path], text=True)


def exports(library):
    """Each public name with its version. An absolute symbol only names a version."""
    listing = inspect(library, "nm", "--dynamic", "--defined-only")
    found = re.findall(r"^\w+ [^A] (\w+)@*(\S*)$", listing, re.MULTILINE)
    return {name: version for name, version in found
            if not (name.startswith("sy_") and version == "STEADY_PRIVATE")}


class Exports(unittest.TestCase):
    maxDiff = None

    def test_exports_match_the_headers(self):
        for library, headers in LIBRARIES.items():
            with self.subTest(library):
                declared = {name for header in headers for name in header.functions}
                self.assertEqual(set(exports(library)), declared)

    def test_released_names_keep_their_version_and_new_ones_have_this_releases(self):
        rows = [line.split() for line in (SOURCE / "tests/shipping/released-symbols").read_text().splitlines()]
        for library in LIBRARIES:
            with self.subTest(library):
                node = library.removeprefix("lib").upper().replace("-", "_") + "_" + VERSION.rsplit(".", 1)[0]
                released = {name: version for owner, name, version in rows if owner == library}
                self.assertEqual(exports(library), dict.fromkeys(exports(library), node) | released)

    def test_each_library_keeps_the_soname_that_programs_were_linked_with(self):
        for library in LIBRARIES:
            self.assertRegex(inspect(library, "objdump", "-p"), rf"SONAME +{library}\.so\.0\n")

    def test_the_library_never_exits_prints_or_handles_a_signal(self):
        forbidden = {"abort", "exit", "_exit", "__assert_fail", "signal", "sigaction", "printf",
                     "__printf_chk", "puts", "perror", "stdout", "stderr"}
        for library in LIBRARIES:
            listing = inspect(library, "nm", "--dynamic", "--undefined-only")
            self.assertEqual(set(re.findall(r" U (\w+)", listing)) & forbidden, set())


class Headers(unittest.TestCase):
    def test_the_version_is_the_packages(self):
        number = "".join(f"{int(part):02x}" for part in VERSION.split("."))
        header = (SOURCE / "include/steady/version.h").read_text()
        self.assertIn(f'#define STEADY_VERSION "{VERSION}"\n', header)
        self.assertIn(f"#define STEADY_VERSION_NUMBER 0x{number}\n", header)

    def test_every_function_has_a_comment(self):
        entries = [entry for header in HEADERS for entry in header.entries]
        self.assertEqual([entry.code for entry in entries if entry.functions and not entry.comment],
                         [])

    def test_every_function_has_a_man_page_that_declares_it(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        subprocess.run([sys.executable, "-B", SOURCE / "build-aux/make-man-pages",
                        SOURCE / "include/steady", "1.0", folder / "man3"], check=True)
        for library in LIBRARIES:
            for name in exports(library):
                target = (folder / f"man3/{name}.3").read_text().removeprefix(".so ").strip()
                self.assertIn(f"{name}(", (folder / target).read_text())
