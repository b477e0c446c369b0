CHECK_SUITES += tests/policy/suite
tests_policy_suite_CPPFLAGS = $(TEST_CPPFLAGS)
tests_policy_suite_LDADD = $(TEST_LDADD)
tests_policy_suite_SOURCES =
tests_policy_suite_SOURCES += tests/policy/backoff_test.c
tests_policy_suite_SOURCES += tests/policy/deadline_test.c
tests_policy_suite_SOURCES += tests/policy/http_date_test.c
tests_policy_suite_SOURCES += tests/policy/retry_after_test.c
