# Against servers that we did not write. A test whose server is not installed is skipped.
if HAVE_SQLITE
PYTHON_TESTS += tests/interop/examples_test.py
PYTHON_TESTS += tests/interop/httpbin_test.py
PYTHON_TESTS += tests/interop/nginx_test.py
PYTHON_TESTS += tests/interop/postgresql_test.py
PYTHON_TESTS += tests/interop/restart_test.py
PYTHON_TESTS += tests/interop/stripe_test.py
PYTHON_TESTS += tests/interop/tinyproxy_test.py
endif
EXTRA_DIST += tests/interop/interop.py tests/interop/nginx.py
