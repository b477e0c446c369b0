"""Takes the C, shell and SQL blocks out of the manual, and runs them as a reader would.

    @recipe("a phrase in the block")
    def test_what_it_promises(self, code):
        ...

The phrase picks one block, on whichever page it is. `self.build` makes a program of a C block,
`self.wrap` of a fragment, and `self.shell` runs commands. Whatever host they name, their calls go
to the test's own server, which listens on `self.socket`.
"""

import functools
import os
import re
import shlex
import textwrap
from collections import namedtuple

from interop import STEADY, Case
from support import BUILD, SOURCE
from support.ledger import Ledger
from support.server import Server

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("doc/**/*.md"))]
Block = namedtuple("Block", "place code")
PHRASES = []

# Comes before every C block, and adds no name that a program might have forgotten to include.
DETOUR = r"""
#include <steady/steady.h>
static inline steady_client *detour(const steady_options *given, steady_error **error)
{
    steady_options *options = given ? steady_options_copy(given) : steady_options_new();
    steady_options_set(options, "unix-socket", "socket");
    steady_client *client = steady_client_new(options, error);
    steady_options_free(options);
    return client;
}
#define steady_client_new detour
"""

FRAME = r"""
#include <curl/curl.h>
#include <errno.h>
#include <jansson.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#pragma GCC diagnostic ignored "-Wunused-parameter"
{functions}
int main(int argc, char **argv)
{{
    steady_options *options = steady_options_new();
    steady_options_set(options, "base-url", "http://api.example");
    steady_request *request = steady_request_new(argv[1], argv[2]);
    {configure}
    steady_client *client = steady_client_new(options, NULL);
    {{
        {act}
    }}
    steady_client_free(client), steady_request_free(request), steady_options_free(options);
}}
"""

SEND = """
    steady_result *result = steady_client_send(client, request);
    puts(steady_outcome_name(steady_result_outcome(result)));
    steady_result_free(result);
"""

# The same detour for commands. It has no TLS, and nobody waits.
SHELL = """
sleep() { :; }
steady() {
    set -- "${@/https:/http:}"
    case "$1 $2" in
    "journal retry") "$STEADY" "$@" --unix-socket socket ;;
    journal* | status* | simulate*) "$STEADY" "$@" ;;
    *) "$STEADY" "$@" --unix-socket socket ;;
    esac
}
"""


@functools.cache
def blocks():
    found = []
    for page in PAGES:
        text = page.read_text()
        for match in re.finditer(r"^( *)```(?:c|sh|sql)\n(.*?)^\1```$", text, re.MULTILINE | re.DOTALL):
            line = text.count("\n", 0, match.start(2)) + 1
            found.append(Block(f"{page.name}:{line}", textwrap.dedent(match[2])))
    return found


def block_with(phrase):
    found = [block for block in blocks() if phrase in block.code]
    assert len(found) == 1, f"{phrase!r} must be in one block, not in {[b.place for b in found]}"
    return found[0].code


def recipe(phrase, *others):
    """The test gets the first block, and fetches the others that it runs with block_with."""
    PHRASES.extend([phrase, *others])
    return lambda test: functools.wraps(test)(lambda self: test(self, block_with(phrase)))


def split(fragment):
    """A fragment's functions, and the statements that follow them."""
    end = fragment.rindex("\n}\n") + 3
    return fragment[:end], fragment[end:]


class RecipeCase(Case):
    def setUp(self):
        super().setUp()
        self.socket = self.folder / "socket"

    def serve(self, *steps):
        self.socket.unlink(missing_ok=True)
        return self.enterContext(Server(*steps, path=self.socket))

    def ledger(self, *faults, **settings):
        self.socket.unlink(missing_ok=True)
        return self.enterContext(Ledger(*faults, path=self.socket, **settings))

    def build(self, code, detours=True):
        """Compiles as a user would, and returns a function that runs it and gives its output."""
        libraries = list(BUILD.glob("lib/**/.libs/libsteady*.so"))
        self.run_program(*shlex.split(os.environ["EXAMPLE_CC"]), "-Werror", "-o", "program", "-xc",
                         "-", "-xnone", *libraries, *(f"-Wl,-rpath,{x.parent}" for x in libraries),
                         *shlex.split(os.environ["EXAMPLE_LIBS"]),
                         stdin=((DETOUR if detours else "") + code).encode())
        return lambda *words, **how: self.run_program("./program", *words, **how).decode()

    def wrap(self, functions="", configure="", act=SEND):
        """A program of METHOD and URL, in which `options`, `request` and then `client` exist."""
        return self.build(FRAME.format(functions=functions, configure=configure, act=act))

    def shell(self, code, status=0, detours=True, **variables):
        secrets = dict.fromkeys(re.findall(r"-env (\w+)", code), "sk_test_1")
        prelude = SHELL if detours else 'steady() { "$STEADY" "$@"; }\n'
        return self.run_program("bash", "-c", prelude + code, status=status,
                                env={"STEADY": str(STEADY), **secrets, **variables}).decode()
