CHECK_SUITES += tests/group/suite
tests_group_suite_CPPFLAGS = $(TEST_CPPFLAGS)
tests_group_suite_LDADD = $(TEST_LDADD)
tests_group_suite_SOURCES =
tests_group_suite_SOURCES += tests/group/file_test.c
tests_group_suite_SOURCES += tests/group/members_test.c
tests_group_suite_SOURCES += tests/group/support.c
tests_group_suite_SOURCES += tests/group/support.h
tests_group_suite_SOURCES += tests/group/table_test.c

# Apart, as ThreadSanitizer cannot follow a lock whose holder was another process.
CHECK_SUITES += tests/group/threads
THREADED_SUITES += tests/group/threads
tests_group_threads_CPPFLAGS = $(TEST_CPPFLAGS)
tests_group_threads_LDADD = $(TEST_LDADD)
tests_group_threads_SOURCES =
tests_group_threads_SOURCES += tests/group/support.c
tests_group_threads_SOURCES += tests/group/support.h
tests_group_threads_SOURCES += tests/group/threads_test.c

if HAVE_SQLITE
PYTHON_TESTS += tests/group/command_test.py
PYTHON_TESTS += tests/group/examples_test.py
endif
EXTRA_DIST += tests/group/version1.group.gz
