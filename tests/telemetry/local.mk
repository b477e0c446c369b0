CHECK_SUITES += tests/telemetry/suite
THREADED_SUITES += tests/telemetry/suite
tests_telemetry_suite_CPPFLAGS = $(TEST_CPPFLAGS)
tests_telemetry_suite_LDADD = $(TEST_LDADD)
tests_telemetry_suite_LDFLAGS = $(WRAP_ALLOCATORS)
tests_telemetry_suite_SOURCES =
tests_telemetry_suite_SOURCES += tests/support/scarcity.c
tests_telemetry_suite_SOURCES += tests/telemetry/context_test.c
tests_telemetry_suite_SOURCES += tests/telemetry/event_test.c
tests_telemetry_suite_SOURCES += tests/telemetry/memory_test.c
tests_telemetry_suite_SOURCES += tests/telemetry/metrics_test.c
tests_telemetry_suite_SOURCES += tests/telemetry/support.c
tests_telemetry_suite_SOURCES += tests/telemetry/support.h
tests_telemetry_suite_SOURCES += tests/telemetry/tracer_test.c

if HAVE_SQLITE
PYTHON_TESTS += tests/telemetry/otlp_test.py
PYTHON_TESTS += tests/telemetry/prometheus_test.py
endif
EXTRA_DIST += tests/telemetry/alerts_test.yml
