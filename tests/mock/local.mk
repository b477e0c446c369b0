CHECK_SUITES += tests/mock/suite
tests_mock_suite_CPPFLAGS = $(TEST_CPPFLAGS)
tests_mock_suite_LDADD = $(TEST_LDADD)
tests_mock_suite_LDFLAGS = $(WRAP_ALLOCATORS)
tests_mock_suite_SOURCES =
tests_mock_suite_SOURCES += tests/mock/mock_test.c
tests_mock_suite_SOURCES += tests/support/scarcity.c
