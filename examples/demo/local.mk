noinst_LTLIBRARIES += examples/demo/libpayments.la
examples_demo_libpayments_la_CPPFLAGS = $(LOOPBACK_CPPFLAGS)
examples_demo_libpayments_la_LIBADD = examples/loopback/libloopback.la $(DEPS_LIBS)
examples_demo_libpayments_la_SOURCES = examples/demo/payments.c examples/demo/payments.h

noinst_PROGRAMS += examples/demo/payment-server
examples_demo_payment_server_CPPFLAGS = $(LOOPBACK_CPPFLAGS)
examples_demo_payment_server_LDADD = examples/demo/libpayments.la
examples_demo_payment_server_SOURCES = examples/demo/payment_server.c
