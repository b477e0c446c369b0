# Small programs to read and copy. Those that need another library are built where it is installed.
EXAMPLE_LIBS = lib/libsteady.la $(DEPS_LIBS)

noinst_PROGRAMS += examples/client
examples_client_SOURCES = examples/client.c
examples_client_LDADD = $(EXAMPLE_LIBS)

noinst_PROGRAMS += examples/fallback
examples_fallback_SOURCES = examples/fallback.c
examples_fallback_LDADD = $(EXAMPLE_LIBS)

EXTRA_DIST += examples/alerts.yml

noinst_PROGRAMS += examples/poll
examples_poll_SOURCES = examples/poll.c
examples_poll_LDADD = $(EXAMPLE_LIBS)

noinst_PROGRAMS += examples/tokens
examples_tokens_SOURCES = examples/tokens.c
examples_tokens_LDADD = $(EXAMPLE_LIBS)

noinst_PROGRAMS += examples/watch
examples_watch_SOURCES = examples/watch.c
examples_watch_LDADD = $(EXAMPLE_LIBS)

if HAVE_SQLITE
noinst_PROGRAMS += examples/checkout
examples_checkout_SOURCES = examples/checkout.c
examples_checkout_LDADD = lib/journal/libsteady-journal.la $(EXAMPLE_LIBS)
endif

if HAVE_LIBPQ
noinst_PROGRAMS += examples/deadlock
examples_deadlock_SOURCES = examples/deadlock.c
examples_deadlock_CPPFLAGS = $(AM_CPPFLAGS) $(LIBPQ_CFLAGS)
examples_deadlock_LDADD = $(EXAMPLE_LIBS) $(LIBPQ_LIBS)
endif

if WITH_POSTGRES
noinst_PROGRAMS += examples/orders
examples_orders_SOURCES = examples/orders.c
examples_orders_CPPFLAGS = $(AM_CPPFLAGS) $(LIBPQ_CFLAGS)
examples_orders_LDADD = lib/journal/postgres/libsteady-postgres.la $(EXAMPLE_LIBS) $(LIBPQ_LIBS)
endif
EXTRA_DIST += examples/steady-worker.service examples/worker-alerts.yml

if HAVE_LIBCRYPTO
noinst_PROGRAMS += examples/hmac
examples_hmac_SOURCES = examples/hmac.c
examples_hmac_CPPFLAGS = $(AM_CPPFLAGS) $(LIBCRYPTO_CFLAGS)
examples_hmac_LDADD = $(EXAMPLE_LIBS) $(LIBCRYPTO_LIBS)
endif

if HAVE_LIBUV
noinst_PROGRAMS += examples/libuv
examples_libuv_SOURCES = examples/libuv.c
examples_libuv_CPPFLAGS = $(AM_CPPFLAGS) $(LIBUV_CFLAGS)
examples_libuv_LDADD = $(EXAMPLE_LIBS) $(LIBUV_LIBS)
endif
