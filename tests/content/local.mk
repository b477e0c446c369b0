CHECK_SUITES += tests/content/suite
tests_content_suite_CPPFLAGS = $(TEST_CPPFLAGS)
tests_content_suite_LDADD = $(TEST_LDADD)
tests_content_suite_LDFLAGS = -Wl,--wrap=malloc,--wrap=realloc,--wrap=calloc,--wrap=strdup
tests_content_suite_SOURCES =
tests_content_suite_SOURCES += tests/content/body_test.c
tests_content_suite_SOURCES += tests/content/inflate_test.c
tests_content_suite_SOURCES += tests/content/json_test.c
tests_content_suite_SOURCES += tests/content/link_test.c
tests_content_suite_SOURCES += tests/content/memory_test.c
tests_content_suite_SOURCES += tests/content/outfile_test.c
tests_content_suite_SOURCES += tests/content/problem_test.c
tests_content_suite_SOURCES += tests/content/redact_test.c
tests_content_suite_SOURCES += tests/content/request_test.c
tests_content_suite_SOURCES += tests/content/url_test.c
