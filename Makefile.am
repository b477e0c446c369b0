# One non-recursive build. Each part adds its files to these lists in its own local.mk.
ACLOCAL_AMFLAGS = -I build-aux/m4

WARNINGS = -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wcast-qual -Wwrite-strings -Wformat=2 -Wundef -Wvla
AM_CFLAGS = -std=c11 -pthread $(WARNINGS)
# Programs see the public headers only; the library and its tests also see lib/.
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include $(DEPS_CFLAGS)
PRIVATE_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/lib

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
TESTS =
EXTRA_DIST = LICENSE
CLEANFILES =

include include/local.mk
include lib/local.mk
