if HAVE_SQLITE
CHECK_SUITES += tests/allocation/suite
PYTHON_TESTS += tests/allocation/command_test.py
check_PROGRAMS += tests/allocation/steady
endif

scarcity_files = tests/allocation/libraries.c tests/support/scarcity.c
scarcity_flags = $(WRAP_ALLOCATORS) -Wl,--wrap=json_loadb,--wrap=json_loads

tests_allocation_suite_CPPFLAGS = $(TEST_CPPFLAGS) $(SQLITE_CFLAGS)
tests_allocation_suite_LDADD = lib/journal/libjournal.la $(TEST_LDADD)
tests_allocation_suite_LDFLAGS = $(scarcity_flags)
tests_allocation_suite_SOURCES = $(scarcity_files) tests/journal/faults.c
tests_allocation_suite_SOURCES += tests/allocation/call_test.c
tests_allocation_suite_SOURCES += tests/allocation/download_test.c
tests_allocation_suite_SOURCES += tests/allocation/events_test.c
tests_allocation_suite_SOURCES += tests/allocation/journal_test.c
tests_allocation_suite_SOURCES += tests/allocation/limits_test.c
tests_allocation_suite_SOURCES += tests/allocation/oauth_test.c
tests_allocation_suite_SOURCES += tests/allocation/receipt_test.c
tests_allocation_suite_SOURCES += tests/allocation/shop.c
tests_allocation_suite_SOURCES += tests/allocation/shop.h
tests_allocation_suite_SOURCES += tests/allocation/sweep.c
tests_allocation_suite_SOURCES += tests/allocation/sweep.h

# The command's own objects, with a shortage that its environment describes.
tests_allocation_steady_LDADD = lib/journal/libjournal.la lib/libcore.la -lresolv
tests_allocation_steady_LDFLAGS = $(scarcity_flags)
tests_allocation_steady_SOURCES = $(src_steady_SOURCES) $(scarcity_files) \
	tests/allocation/environment.c tests/journal/faults.c

.PHONY: check-allocations
check-allocations:
	EVERY_ALLOCATION=1 CK_TIMEOUT_MULTIPLIER=30 $(MAKE) $(AM_MAKEFLAGS) check \
		TESTS='tests/allocation/suite tests/allocation/command_test.py'
	@grep -h ' allocations' tests/allocation/*.log
