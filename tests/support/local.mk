# A Check program takes these two. It joins CHECK_SUITES, and THREADED_SUITES as well if it should
# also run under ThreadSanitizer. A file of Python unittest cases joins PYTHON_TESTS.
TEST_CPPFLAGS = $(PRIVATE_CPPFLAGS) -I$(top_srcdir)/tests -I$(top_srcdir)/src $(CHECK_CFLAGS)
TEST_LDADD = tests/support/libsupport.la lib/libcore.la
WRAP_ALLOCATORS = -Wl,--wrap=malloc,--wrap=realloc,--wrap=calloc,--wrap=strdup \
	-Wl,--wrap=reallocarray,--wrap=strndup,--wrap=realpath,--wrap=tsearch \
	-Wl,--wrap=asprintf,--wrap=vasprintf
EXTRA_DIST += tests/support/scarcity.h

check_LTLIBRARIES += tests/support/libsupport.la
tests_support_libsupport_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_support_libsupport_la_LIBADD = tests/loopback/libloopback.la $(CHECK_LIBS)
tests_support_libsupport_la_SOURCES =
tests_support_libsupport_la_SOURCES += tests/support/disk.c
tests_support_libsupport_la_SOURCES += tests/support/disk.h
tests_support_libsupport_la_SOURCES += tests/support/pack.c
tests_support_libsupport_la_SOURCES += tests/support/pack.h
tests_support_libsupport_la_SOURCES += tests/support/server.c
tests_support_libsupport_la_SOURCES += tests/support/server.h
tests_support_libsupport_la_SOURCES += tests/support/test.c
tests_support_libsupport_la_SOURCES += tests/support/test.h

EXTRA_DIST += tests/support/__init__.py tests/support/__main__.py tests/support/server.py
EXTRA_DIST += tests/support/ledger.py tests/support/postgres.py

CHECK_SUITES += tests/support/suite
THREADED_SUITES += tests/support/suite
tests_support_suite_CPPFLAGS = $(TEST_CPPFLAGS)
tests_support_suite_LDADD = $(TEST_LDADD)
tests_support_suite_SOURCES = tests/support/server_test.c

PYTHON_TESTS += tests/support/server_test.py
