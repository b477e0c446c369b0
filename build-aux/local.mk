EXTRA_DIST += bootstrap build-aux/packages.sh

# The suites that are worth running under ThreadSanitizer.
.PHONY: check-threaded
check-threaded:
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(THREADED_SUITES)' check_PROGRAMS='$(THREADED_SUITES)'
