CHECK_SUITES += tests/client/suite
tests_client_suite_CPPFLAGS = $(TEST_CPPFLAGS)
tests_client_suite_LDADD = tests/transport/libtrial.la $(TEST_LDADD)
tests_client_suite_SOURCES =
tests_client_suite_SOURCES += tests/client/endpoints_test.c
tests_client_suite_SOURCES += tests/client/engine_test.c
tests_client_suite_SOURCES += tests/client/oauth_test.c
tests_client_suite_SOURCES += tests/client/time_test.c

CHECK_SUITES += tests/client/threads
THREADED_SUITES += tests/client/threads
tests_client_threads_CPPFLAGS = $(TEST_CPPFLAGS)
tests_client_threads_LDADD = $(tests_client_suite_LDADD)
tests_client_threads_SOURCES = tests/client/threads_test.c
tests_client_suite_SOURCES += tests/client/events_test.c
tests_client_suite_SOURCES += tests/client/pause_test.c

if HAVE_SQLITE
CHECK_SUITES += tests/client/crowd
THREADED_SUITES += tests/client/crowd
endif
tests_client_crowd_CPPFLAGS = $(TEST_CPPFLAGS)
tests_client_crowd_LDADD = lib/journal/libjournal.la $(tests_client_suite_LDADD)
tests_client_crowd_SOURCES = tests/client/crowd_test.c
