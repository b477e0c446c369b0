# `make check` only compiles the drivers. `make bench BENCH='...'` passes arguments on.
BENCH_DRIVERS = tests/bench/curl tests/bench/floor tests/bench/measure tests/bench/steady
BENCH_JOB = tests/bench/drivers/job.c tests/bench/drivers/job.h

tests_bench_measure_SOURCES = tests/bench/drivers/measure.c

BENCH_DRIVERS += tests/bench/events
tests_bench_events_SOURCES = tests/bench/drivers/events.c
tests_bench_events_CPPFLAGS = $(PRIVATE_CPPFLAGS)
tests_bench_events_LDADD = lib/libsteady.la $(DEPS_LIBS)

tests_bench_curl_SOURCES = $(BENCH_JOB) tests/bench/drivers/curl.c
tests_bench_curl_LDADD = $(DEPS_LIBS)

tests_bench_floor_SOURCES = $(BENCH_JOB) tests/bench/drivers/floor.c
tests_bench_floor_LDADD = $(DEPS_LIBS)

tests_bench_steady_LDADD = lib/journal/libsteady-journal.la lib/libsteady.la $(DEPS_LIBS)
tests_bench_steady_SOURCES = $(BENCH_JOB)
tests_bench_steady_SOURCES += tests/bench/drivers/calls.c
tests_bench_steady_SOURCES += tests/bench/drivers/calls.h
tests_bench_steady_SOURCES += tests/bench/drivers/steady.c

EXTRA_DIST += tests/bench/__init__.py
EXTRA_DIST += tests/bench/__main__.py
EXTRA_DIST += tests/bench/batch.py
EXTRA_DIST += tests/bench/calls.py
EXTRA_DIST += tests/bench/contenders.py
EXTRA_DIST += tests/bench/drivers/aws.c
EXTRA_DIST += tests/bench/drivers/graphile.js
EXTRA_DIST += tests/bench/drivers/retryablehttp.go
EXTRA_DIST += tests/bench/features.py
EXTRA_DIST += tests/bench/fleet.py
EXTRA_DIST += tests/bench/lab.py
EXTRA_DIST += tests/bench/limits.py
EXTRA_DIST += tests/bench/memory.py
EXTRA_DIST += tests/bench/nginx.conf
EXTRA_DIST += tests/bench/nginx.py
EXTRA_DIST += tests/bench/outbox.py
EXTRA_DIST += tests/bench/programs.py
EXTRA_DIST += tests/bench/service.py
EXTRA_DIST += tests/bench/streams.py
EXTRA_DIST += tests/bench/table.py
CLEANFILES += bench.md tests/bench/aws tests/bench/retryablehttp

.PHONY: bench
if HAVE_SQLITE
check_PROGRAMS += $(BENCH_DRIVERS)

bench: $(BENCH_DRIVERS) src/steady
	@set -f; TOP_BUILDDIR='$(abs_top_builddir)' PYTHONPATH='$(abs_top_srcdir)/tests' \
		$(PYTHON) -B -m bench $(BENCH)
endif
