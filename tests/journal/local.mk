if HAVE_SQLITE
CHECK_SUITES += tests/journal/memory
CHECK_SUITES += tests/journal/suite
THREADED_SUITES += tests/journal/suite
PYTHON_TESTS += tests/journal/command_test.py
PYTHON_TESTS += tests/journal/crash_test.py
PYTHON_TESTS += tests/journal/demo_test.py
check_PROGRAMS += tests/journal/payer
endif
if WITH_POSTGRES
if HAVE_CHECK
PYTHON_TESTS += tests/journal/postgres_test.py
endif
check_PROGRAMS += tests/journal/submitter
journal_postgres_flags = -DWITH_POSTGRES $(LIBPQ_CFLAGS)
journal_postgres_libs = $(LIBPQ_LIBS)
endif
EXTRA_DIST += tests/journal/version-1.journal

tests_journal_suite_CPPFLAGS = $(TEST_CPPFLAGS) $(SQLITE_CFLAGS) $(journal_postgres_flags)
tests_journal_suite_LDADD = lib/journal/libjournal.la $(TEST_LDADD) $(journal_postgres_libs)
tests_journal_suite_SOURCES =
tests_journal_suite_SOURCES += tests/journal/database.c
tests_journal_suite_SOURCES += tests/journal/database.h
tests_journal_suite_SOURCES += tests/journal/disk_test.c
tests_journal_suite_SOURCES += tests/journal/faults.c
tests_journal_suite_SOURCES += tests/journal/faults.h
tests_journal_suite_SOURCES += tests/journal/file_test.c
tests_journal_suite_SOURCES += tests/journal/endpoints_test.c
tests_journal_suite_SOURCES += tests/journal/restart_test.c
tests_journal_suite_SOURCES += tests/journal/review_test.c
tests_journal_suite_SOURCES += tests/journal/rig.c
tests_journal_suite_SOURCES += tests/journal/rig.h
tests_journal_suite_SOURCES += tests/journal/secrets_test.c
tests_journal_suite_SOURCES += tests/journal/submit_test.c
tests_journal_suite_SOURCES += tests/journal/threads_test.c
tests_journal_suite_SOURCES += tests/journal/worker_test.c

tests_journal_memory_CPPFLAGS = $(TEST_CPPFLAGS) $(SQLITE_CFLAGS)
tests_journal_memory_LDADD = lib/journal/libjournal.la $(TEST_LDADD)
tests_journal_memory_LDFLAGS = $(WRAP_ALLOCATORS)
tests_journal_memory_SOURCES =
tests_journal_memory_SOURCES += tests/journal/faults.c
tests_journal_memory_SOURCES += tests/journal/memory_test.c
tests_journal_memory_SOURCES += tests/support/scarcity.c

tests_journal_payer_LDADD = lib/journal/libjournal.la lib/libcore.la
tests_journal_payer_SOURCES = tests/journal/faults.c tests/journal/payer.c

tests_journal_submitter_CPPFLAGS = $(AM_CPPFLAGS) $(LIBPQ_CFLAGS)
tests_journal_submitter_LDADD = lib/journal/postgres/libsteady-postgres.la lib/libsteady.la $(LIBPQ_LIBS)
