PYTHON_TESTS += tests/shipping/documents_test.py

# This judges the libraries as shipped. A coverage build links in code that prints and exits.
if HAVE_SQLITE
if !COVERAGE
PYTHON_TESTS += tests/shipping/exports_test.py
PYTHON_TESTS += tests/shipping/posix_test.py
endif
endif

EXTRA_DIST += tests/shipping/consumer/CMakeLists.txt tests/shipping/consumer/pay.c
EXTRA_DIST += tests/shipping/release-check tests/shipping/released-symbols

.PHONY: release-check
release-check: distcheck tests/loopback/payment-server$(EXEEXT)
	$(srcdir)/tests/shipping/release-check $(distdir).tar.gz tests/loopback/payment-server
