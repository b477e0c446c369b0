# The documents' programs are built as a user would build them: with no private flag or header.
AM_TESTS_ENVIRONMENT += \
	export EXAMPLE_LIBS='$(LDFLAGS) $(DEPS_LIBS) $(LIBUV_LIBS) $(LIBPQ_LIBS) $(LIBCRYPTO_LIBS)'; \
	export EXAMPLE_CC='$(CC) -Wall -Wextra -Wpedantic -pthread $(SANITIZER_CFLAGS) \
		-I$(abs_top_srcdir)/include $(DEPS_CFLAGS) $(LIBPQ_CFLAGS)';

if HAVE_SQLITE
PYTHON_TESTS += tests/shipping/documents_test.py
PYTHON_TESTS += tests/shipping/exports_test.py
endif
