# One non-recursive build. Each part adds its files to these lists in its own local.mk.
ACLOCAL_AMFLAGS = -I build-aux/m4

WARNINGS = -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wcast-qual -Wwrite-strings -Wformat=2 -Wundef -Wvla
AM_CFLAGS = -std=c11 -pthread $(WARNINGS) $(WERROR_CFLAGS) $(SANITIZER_CFLAGS)
# Programs see the public headers only; the library and its tests also see lib/.
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include $(DEPS_CFLAGS) $(SQLITE_CFLAGS)
PRIVATE_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/lib

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS = $(CHECK_SUITES)
EXTRA_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
CHECK_SUITES =
THREADED_SUITES =
PYTHON_TESTS =
TESTS = $(CHECK_SUITES) $(PYTHON_TESTS)
EXTRA_DIST = LICENSE $(PYTHON_TESTS)
CLEANFILES =
pkgconfig_DATA =

# Tests talk to loopback alone, whatever proxy the machine has.
AM_TESTS_ENVIRONMENT = \
	unset http_proxy https_proxy all_proxy no_proxy HTTPS_PROXY ALL_PROXY NO_PROXY; \
	export TOP_BUILDDIR='$(abs_top_builddir)' PYTHONPATH='$(abs_top_srcdir)/tests';
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(PYTHON) -B -m support

include build-aux/local.mk
include include/local.mk
include lib/local.mk
include lib/journal/local.mk
include examples/local.mk
include src/local.mk
include tests/loopback/local.mk
include tests/support/local.mk
include tests/allocation/local.mk
include tests/bench/local.mk
include tests/batch/local.mk
include tests/client/local.mk
include tests/command/local.mk
include tests/demo/local.mk
include tests/interop/local.mk
include tests/shipping/local.mk
include tests/telemetry/local.mk
include tests/transport/local.mk
include tests/fleet/local.mk
include tests/fuzz/local.mk
include tests/group/local.mk
include tests/guard/local.mk
include tests/mock/local.mk
include tests/simulate/local.mk
include tests/journal/local.mk
include tests/options/local.mk
include tests/outbox/local.mk
include tests/content/local.mk
include tests/rest/local.mk
include tests/policy/local.mk
include tests/simulation/local.mk
include tests/base/local.mk
