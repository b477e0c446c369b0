# The documents' programs are built as a user would build them: with no private flag or header.
AM_TESTS_ENVIRONMENT += \
	export EXAMPLE_LIBS='$(LDFLAGS) $(DEPS_LIBS) $(LIBUV_LIBS) $(LIBPQ_LIBS) $(LIBCRYPTO_LIBS)'; \
	export EXAMPLE_CC='$(CC) -Wall -Wextra -Wpedantic -pthread $(SANITIZER_CFLAGS) \
		-I$(abs_top_srcdir)/include $(DEPS_CFLAGS) $(LIBPQ_CFLAGS)';

# These judge the libraries as shipped. A coverage build links in code that prints and exits.
if HAVE_SQLITE
if !COVERAGE
PYTHON_TESTS += tests/shipping/documents_test.py
PYTHON_TESTS += tests/shipping/exports_test.py
endif
endif

EXTRA_DIST += tests/shipping/consumer/CMakeLists.txt tests/shipping/consumer/pay.c
EXTRA_DIST += tests/shipping/release-check

.PHONY: release-check
release-check: distcheck tests/loopback/payment-server$(EXEEXT)
	$(srcdir)/tests/shipping/release-check $(distdir).tar.gz tests/loopback/payment-server
