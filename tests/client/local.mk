CHECK_SUITES += tests/client/suite
tests_client_suite_CPPFLAGS = $(TEST_CPPFLAGS)
tests_client_suite_LDADD = tests/transport/libtrial.la $(TEST_LDADD)
tests_client_suite_SOURCES =
tests_client_suite_SOURCES += tests/client/engine_test.c
tests_client_suite_SOURCES += tests/client/time_test.c
