"""Outside lib/os the library calls only POSIX.1-2008 and the libraries that it depends on."""
import re
import subprocess
import unittest

from support import BUILD, SOURCE

HEADERS = """arpa/inet ctype dlfcn errno fcntl inttypes langinfo locale math netdb poll pthread sched
    signal stdio stdlib string strings sys/mman sys/resource sys/socket sys/stat time unistd
    wchar search"""
OTHER_LIBRARIES = re.compile(
    r"_|sy_|steady_|curl_|json_|sqlite3_|PQ|uuid_|idn2_|XXH|inflate|crc32|zError")


def posix_names():
    """What the system's headers declare when they are asked for POSIX alone."""
    includes = "".join(f"#include <{name}.h>\n" for name in HEADERS.split())
    text = subprocess.run(["cc", "-std=c11", "-D_XOPEN_SOURCE=700", "-E", "-P", "-"], text=True,
                          input=includes, capture_output=True, check=True).stdout
    return set(re.findall(r"(\w+) *\(", text))


def calls():
    """The functions that each source's object file needs from the system."""
    objects = {}
    for source in SOURCE.glob("lib/**/*.c"):
        built = BUILD.glob(f"{source.parent.relative_to(SOURCE)}/.libs/*_la-{source.stem}.o")
        objects.update(dict.fromkeys(map(str, built), source))
    found = {source: set() for source in objects.values()}
    listing = subprocess.check_output(["nm", "-A", "--undefined-only", *objects], text=True)
    for path, name in re.findall(r"^(.*): +U (\w+)", listing, re.MULTILINE):
        if not OTHER_LIBRARIES.match(name):
            found[objects[path]].add(name)
    return found


class Posix(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        # POSIX has these names too, but not for what glibc does under them.
        posix = posix_names() - {"basename", "strerror_r"}
        cls.beyond = {source: names - posix for source, names in calls().items()}

    def test_only_lib_os_goes_beyond_it(self):
        self.assertEqual({str(source): names for source, names in self.beyond.items()
                          if names and source.parent.name != "os"}, {})

    def test_configure_checks_for_what_lib_os_needs(self):
        needed = set().union(*self.beyond.values())
        self.assertIn("epoll_wait", needed)
        checked = set(re.findall(r"\w+", (SOURCE / "configure.ac").read_text()))
        self.assertEqual(needed - checked, set())

    def test_only_lib_os_uses_the_constants_and_files_of_linux(self):
        linux = re.compile(
            r'\b(F_OFD_|O_PATH|O_TMPFILE|MAP_ANON|CLOCK_BOOTTIME|TEMP_FAILURE_RETRY)|"/proc')
        self.assertEqual([str(source) for source in self.beyond
                          if source.parent.name != "os" and linux.search(source.read_text())], [])
