# Experiments that print the server's own count of what happened. demo_test.py checks their tables.
PYTHON_TESTS += tests/demo/demo_test.py
DEMO_LDADD = tests/loopback/libloopback.la lib/libsteady.la

noinst_PROGRAMS += tests/demo/demo
tests_demo_demo_CPPFLAGS = $(LOOPBACK_CPPFLAGS)
tests_demo_demo_LDADD = $(DEMO_LDADD)
tests_demo_demo_SOURCES =
tests_demo_demo_SOURCES += tests/demo/careful.c
tests_demo_demo_SOURCES += tests/demo/main.c
tests_demo_demo_SOURCES += tests/demo/naive.c
tests_demo_demo_SOURCES += tests/demo/orders.c
tests_demo_demo_SOURCES += tests/demo/orders.h

noinst_PROGRAMS += tests/demo/layers
tests_demo_layers_CPPFLAGS = $(LOOPBACK_CPPFLAGS)
tests_demo_layers_LDADD = $(DEMO_LDADD)
tests_demo_layers_SOURCES = tests/demo/layers.c

DEMOS = tests/demo/demo$(EXEEXT)
if HAVE_SQLITE
noinst_PROGRAMS += tests/demo/crash
DEMOS += tests/demo/crash$(EXEEXT)
endif
tests_demo_crash_CPPFLAGS = $(LOOPBACK_CPPFLAGS)
tests_demo_crash_LDADD = lib/journal/libsteady-journal.la $(DEMO_LDADD)
tests_demo_crash_SOURCES = tests/demo/crash.c tests/demo/orders.c

.PHONY: demo
demo: $(DEMOS)
	@for demo in $(DEMOS); do echo && $$demo || exit; done
