check_LTLIBRARIES += tests/transport/libtrial.la
tests_transport_libtrial_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_transport_libtrial_la_SOURCES = tests/transport/trial.c tests/transport/trial.h
TRANSPORT_LDADD = tests/transport/libtrial.la $(TEST_LDADD)

CHECK_SUITES += tests/transport/suite
tests_transport_suite_CPPFLAGS = $(TEST_CPPFLAGS)
tests_transport_suite_LDADD = $(TRANSPORT_LDADD)
tests_transport_suite_SOURCES =
tests_transport_suite_SOURCES += tests/transport/connection_test.c
tests_transport_suite_SOURCES += tests/transport/exchange_test.c
tests_transport_suite_SOURCES += tests/transport/fork_test.c
tests_transport_suite_SOURCES += tests/transport/h2_server.c
tests_transport_suite_SOURCES += tests/transport/h2_server.h
tests_transport_suite_SOURCES += tests/transport/h2_test.c
tests_transport_suite_SOURCES += tests/transport/loop_test.c
tests_transport_suite_SOURCES += tests/transport/options_test.c
tests_transport_suite_SOURCES += tests/transport/reply_test.c
tests_transport_suite_SOURCES += tests/transport/request_test.c
tests_transport_suite_SOURCES += tests/transport/resend_test.c

CHECK_SUITES += tests/transport/threads
THREADED_SUITES += tests/transport/threads
tests_transport_threads_CPPFLAGS = $(TEST_CPPFLAGS)
tests_transport_threads_LDADD = $(TRANSPORT_LDADD)
tests_transport_threads_SOURCES =
tests_transport_threads_SOURCES += tests/transport/cancel_test.c
tests_transport_threads_SOURCES += tests/transport/load_test.c

# A program of its own, because it replaces functions of libc.
CHECK_SUITES += tests/transport/system
tests_transport_system_CPPFLAGS = $(TEST_CPPFLAGS)
tests_transport_system_LDADD = $(TRANSPORT_LDADD) -ldl
tests_transport_system_SOURCES =
tests_transport_system_SOURCES += tests/transport/deadline_test.c
tests_transport_system_SOURCES += tests/transport/fake_system.c
tests_transport_system_SOURCES += tests/transport/fake_system.h
tests_transport_system_SOURCES += tests/transport/system_test.c

EXTRA_DIST += tests/transport/tls_server.py
if HAVE_SQLITE
PYTHON_TESTS += tests/transport/recovery_test.py
PYTHON_TESTS += tests/transport/sigv4_test.py
endif
