CHECK_SUITES += tests/base/suite
tests_base_suite_CPPFLAGS = $(TEST_CPPFLAGS)
tests_base_suite_LDADD = $(TEST_LDADD)
tests_base_suite_SOURCES =
tests_base_suite_SOURCES += tests/base/headers_test.c
tests_base_suite_SOURCES += tests/base/heap_test.c
tests_base_suite_SOURCES += tests/base/spares_test.c
