# The HTTP server under the demo's payment server and the tests' scripted one.
noinst_LTLIBRARIES += examples/loopback/libloopback.la
examples_loopback_libloopback_la_CPPFLAGS = $(LOOPBACK_CPPFLAGS)
examples_loopback_libloopback_la_SOURCES = \
	examples/loopback/listener.c \
	examples/loopback/listener.h \
	examples/loopback/request.c \
	examples/loopback/request.h \
	examples/loopback/step.c \
	examples/loopback/step.h
LOOPBACK_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/examples
