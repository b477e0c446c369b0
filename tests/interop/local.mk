# Against servers that we did not write. A test whose server is not installed is skipped.
if HAVE_SQLITE
PYTHON_TESTS += tests/interop/examples_test.py
PYTHON_TESTS += tests/interop/gateway_test.py
PYTHON_TESTS += tests/interop/httpbin_test.py
PYTHON_TESTS += tests/interop/nginx_test.py
PYTHON_TESTS += tests/interop/postgresql_test.py
PYTHON_TESTS += tests/interop/regions_test.py
PYTHON_TESTS += tests/interop/restart_test.py
PYTHON_TESTS += tests/interop/stripe_test.py
PYTHON_TESTS += tests/interop/tinyproxy_test.py
if WITH_POSTGRES
PYTHON_TESTS += tests/interop/regions_worker_test.py
endif
if HAVE_ETCD
PYTHON_TESTS += tests/interop/etcd_test.py
endif
if HAVE_WEED
PYTHON_TESTS += tests/interop/seaweedfs_test.py
endif
if !COVERAGE
PYTHON_TESTS += tests/interop/recipes_test.py
PYTHON_TESTS += tests/interop/streams_test.py
endif
endif
EXTRA_DIST += tests/interop/gateways.py tests/interop/interop.py tests/interop/nginx.py
EXTRA_DIST += tests/interop/recipes.py
AM_TESTS_ENVIRONMENT += export ETCD='$(ETCD)' WEED='$(WEED)';

# The documents' programs are built as a user would build them: with no private flag or header.
AM_TESTS_ENVIRONMENT += \
	export EXAMPLE_LIBS='$(LDFLAGS) $(DEPS_LIBS) $(LIBUV_LIBS) $(LIBPQ_LIBS) $(LIBCRYPTO_LIBS)'; \
	export EXAMPLE_CC='$(CC) -Wall -Wextra -Wpedantic -pthread $(SANITIZER_CFLAGS) \
		-I$(abs_top_srcdir)/include $(DEPS_CFLAGS) $(LIBPQ_CFLAGS)';
