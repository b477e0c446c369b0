# Workers and an application on a real PostgreSQL. break-leases shows that the fault test can fail.
EXTRA_DIST += tests/outbox/alerts_test.yml
EXTRA_DIST += tests/outbox/break-leases
EXTRA_DIST += tests/outbox/demo.py
EXTRA_DIST += tests/outbox/link.py
EXTRA_DIST += tests/outbox/shop.py
EXTRA_DIST += tests/outbox/version-1.sql.gz
EXTRA_DIST += tests/outbox/workers.py

.PHONY: demo-postgres
if WITH_POSTGRES
PYTHON_TESTS += tests/outbox/faults_test.py
PYTHON_TESTS += tests/outbox/operating_test.py
PYTHON_TESTS += tests/outbox/sample_test.py

demo-postgres: src/steady$(EXEEXT)
	@echo && TOP_BUILDDIR='$(abs_top_builddir)' PYTHONPATH='$(abs_top_srcdir)/tests' \
		$(PYTHON) -B $(top_srcdir)/tests/outbox/demo.py
else
demo-postgres:
	@echo 'This build has no journal in PostgreSQL: it needs libpq and SQLite.' >&2; exit 1
endif
