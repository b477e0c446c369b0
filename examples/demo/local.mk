noinst_LTLIBRARIES += examples/demo/libpayments.la
examples_demo_libpayments_la_CPPFLAGS = $(LOOPBACK_CPPFLAGS)
examples_demo_libpayments_la_LIBADD = examples/loopback/libloopback.la $(DEPS_LIBS)
examples_demo_libpayments_la_SOURCES = examples/demo/payments.c examples/demo/payments.h

noinst_PROGRAMS += examples/demo/payment-server
examples_demo_payment_server_CPPFLAGS = $(LOOPBACK_CPPFLAGS)
examples_demo_payment_server_LDADD = examples/demo/libpayments.la
examples_demo_payment_server_SOURCES = examples/demo/payment_server.c

noinst_PROGRAMS += examples/demo/demo
examples_demo_demo_CPPFLAGS = $(LOOPBACK_CPPFLAGS)
examples_demo_demo_LDADD = examples/demo/libpayments.la lib/libsteady.la
examples_demo_demo_SOURCES =
examples_demo_demo_SOURCES += examples/demo/careful.c
examples_demo_demo_SOURCES += examples/demo/main.c
examples_demo_demo_SOURCES += examples/demo/naive.c
examples_demo_demo_SOURCES += examples/demo/orders.c
examples_demo_demo_SOURCES += examples/demo/orders.h

DEMOS = examples/demo/demo$(EXEEXT)
if HAVE_SQLITE
noinst_PROGRAMS += examples/demo/crash
DEMOS += examples/demo/crash$(EXEEXT)
endif
examples_demo_crash_CPPFLAGS = $(LOOPBACK_CPPFLAGS)
examples_demo_crash_LDADD = examples/demo/libpayments.la lib/journal/libsteady-journal.la \
	lib/libsteady.la
examples_demo_crash_SOURCES = examples/demo/crash.c examples/demo/orders.c

.PHONY: demo
demo: $(DEMOS)
	@for demo in $(DEMOS); do echo && $$demo || exit; done
