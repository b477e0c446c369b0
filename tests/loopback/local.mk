# The one HTTP server in C, and a payment server on top of it. The demos use them too, so they need
# no test framework.
LOOPBACK_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/tests

noinst_LTLIBRARIES += tests/loopback/libloopback.la
tests_loopback_libloopback_la_CPPFLAGS = $(LOOPBACK_CPPFLAGS)
tests_loopback_libloopback_la_LIBADD = $(DEPS_LIBS)
tests_loopback_libloopback_la_SOURCES = \
	tests/loopback/listener.c \
	tests/loopback/listener.h \
	tests/loopback/payments.c \
	tests/loopback/payments.h \
	tests/loopback/request.c \
	tests/loopback/request.h \
	tests/loopback/step.c \
	tests/loopback/step.h

noinst_PROGRAMS += tests/loopback/payment-server
tests_loopback_payment_server_CPPFLAGS = $(LOOPBACK_CPPFLAGS)
tests_loopback_payment_server_LDADD = tests/loopback/libloopback.la
tests_loopback_payment_server_SOURCES = tests/loopback/payment_server.c
