CHECK_SUITES += tests/options/suite
tests_options_suite_CPPFLAGS = $(TEST_CPPFLAGS) -DOPTIONS_MANUAL='"$(abs_top_srcdir)/doc/options.md"'
tests_options_suite_LDADD = $(TEST_LDADD)
tests_options_suite_SOURCES =
tests_options_suite_SOURCES += tests/options/profile_test.c
tests_options_suite_SOURCES += tests/options/settings_test.c
tests_options_suite_SOURCES += tests/options/table_test.c
tests_options_suite_SOURCES += tests/options/text_test.c
