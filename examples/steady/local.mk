if HAVE_SQLITE
bin_PROGRAMS += examples/steady/steady
endif
examples_steady_steady_LDADD = lib/journal/libsteady-journal.la lib/libsteady.la $(DEPS_LIBS) -lm -lresolv
# Our own libraries are linked in, unless configured with --disable-static. The command then starts
# sooner, and in the build tree it is the program itself instead of a libtool script.
examples_steady_steady_LDFLAGS = -static
examples_steady_steady_SOURCES =
examples_steady_steady_SOURCES += examples/steady/advice.c
examples_steady_steady_SOURCES += examples/steady/advice.h
examples_steady_steady_SOURCES += examples/steady/batch/batch.c
examples_steady_steady_SOURCES += examples/steady/batch/batch.h
examples_steady_steady_SOURCES += examples/steady/batch/bytes.c
examples_steady_steady_SOURCES += examples/steady/batch/bytes.h
examples_steady_steady_SOURCES += examples/steady/batch/calls.c
examples_steady_steady_SOURCES += examples/steady/batch/calls.h
examples_steady_steady_SOURCES += examples/steady/batch/feed.c
examples_steady_steady_SOURCES += examples/steady/batch/feed.h
examples_steady_steady_SOURCES += examples/steady/batch/fields.c
examples_steady_steady_SOURCES += examples/steady/batch/fields.h
examples_steady_steady_SOURCES += examples/steady/batch/index.c
examples_steady_steady_SOURCES += examples/steady/batch/index.h
examples_steady_steady_SOURCES += examples/steady/batch/lines.c
examples_steady_steady_SOURCES += examples/steady/batch/lines.h
examples_steady_steady_SOURCES += examples/steady/batch/load.c
examples_steady_steady_SOURCES += examples/steady/batch/pack.c
examples_steady_steady_SOURCES += examples/steady/batch/pack.h
examples_steady_steady_SOURCES += examples/steady/batch/plan.c
examples_steady_steady_SOURCES += examples/steady/batch/printer.c
examples_steady_steady_SOURCES += examples/steady/batch/printer.h
examples_steady_steady_SOURCES += examples/steady/batch/report.c
examples_steady_steady_SOURCES += examples/steady/batch/report.h
examples_steady_steady_SOURCES += examples/steady/batch/row.c
examples_steady_steady_SOURCES += examples/steady/batch/row.h
examples_steady_steady_SOURCES += examples/steady/batch/run.c
examples_steady_steady_SOURCES += examples/steady/batch/shelf.c
examples_steady_steady_SOURCES += examples/steady/batch/shelf.h
examples_steady_steady_SOURCES += examples/steady/batch/show.c
examples_steady_steady_SOURCES += examples/steady/batch/tally.c
examples_steady_steady_SOURCES += examples/steady/batch/tally.h
examples_steady_steady_SOURCES += examples/steady/batch/typed.c
examples_steady_steady_SOURCES += examples/steady/batch/typed.h
examples_steady_steady_SOURCES += examples/steady/call.c
examples_steady_steady_SOURCES += examples/steady/call.h
examples_steady_steady_SOURCES += examples/steady/call_flags.c
examples_steady_steady_SOURCES += examples/steady/command.h
examples_steady_steady_SOURCES += examples/steady/completion.c
examples_steady_steady_SOURCES += examples/steady/compose.c
examples_steady_steady_SOURCES += examples/steady/compose.h
examples_steady_steady_SOURCES += examples/steady/data.c
examples_steady_steady_SOURCES += examples/steady/data.h
examples_steady_steady_SOURCES += examples/steady/flags.c
examples_steady_steady_SOURCES += examples/steady/flags.h
examples_steady_steady_SOURCES += examples/steady/form.c
examples_steady_steady_SOURCES += examples/steady/headers.c
examples_steady_steady_SOURCES += examples/steady/headers.h
examples_steady_steady_SOURCES += examples/steady/help.c
examples_steady_steady_SOURCES += examples/steady/help.h
examples_steady_steady_SOURCES += examples/steady/input.c
examples_steady_steady_SOURCES += examples/steady/input.h
examples_steady_steady_SOURCES += examples/steady/journal/actions.h
examples_steady_steady_SOURCES += examples/steady/journal/journal.c
examples_steady_steady_SOURCES += examples/steady/journal/look.c
examples_steady_steady_SOURCES += examples/steady/journal/retry.c
examples_steady_steady_SOURCES += examples/steady/main.c
examples_steady_steady_SOURCES += examples/steady/manual.c
examples_steady_steady_SOURCES += examples/steady/output.c
examples_steady_steady_SOURCES += examples/steady/output.h
examples_steady_steady_SOURCES += examples/steady/pages.c
examples_steady_steady_SOURCES += examples/steady/pages.h
examples_steady_steady_SOURCES += examples/steady/progress.c
examples_steady_steady_SOURCES += examples/steady/progress.h
examples_steady_steady_SOURCES += examples/steady/reply.c
examples_steady_steady_SOURCES += examples/steady/reply.h
examples_steady_steady_SOURCES += examples/steady/say.c
examples_steady_steady_SOURCES += examples/steady/say.h
examples_steady_steady_SOURCES += examples/steady/session.c
examples_steady_steady_SOURCES += examples/steady/session.h
examples_steady_steady_SOURCES += examples/steady/shared_flags.c
examples_steady_steady_SOURCES += examples/steady/signals.c
examples_steady_steady_SOURCES += examples/steady/signals.h
examples_steady_steady_SOURCES += examples/steady/status.c
examples_steady_steady_SOURCES += examples/steady/simulate/chart.c
examples_steady_steady_SOURCES += examples/steady/simulate/chart.h
examples_steady_steady_SOURCES += examples/steady/simulate/delays.c
examples_steady_steady_SOURCES += examples/steady/simulate/herd.c
examples_steady_steady_SOURCES += examples/steady/simulate/lab.c
examples_steady_steady_SOURCES += examples/steady/simulate/scenario.c
examples_steady_steady_SOURCES += examples/steady/simulate/scenario.h
examples_steady_steady_SOURCES += examples/steady/simulate/simulate.c
examples_steady_steady_SOURCES += examples/steady/spool.c
examples_steady_steady_SOURCES += examples/steady/spool.h

# The command prints its own man page and completion script, so it must be able to run here.
if HAVE_SQLITE
if CAN_RUN_PROGRAMS
nodist_man1_MANS = examples/steady/steady.1
bashcompletiondir = $(datadir)/bash-completion/completions
nodist_bashcompletion_DATA = examples/steady/completions/steady
CLEANFILES += $(nodist_man1_MANS) $(nodist_bashcompletion_DATA)

examples/steady/steady.1: examples/steady/steady$(EXEEXT)
	$(AM_V_GEN)examples/steady/steady manual >$@.tmp && mv $@.tmp $@

examples/steady/completions/steady: examples/steady/steady$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && examples/steady/steady completion >$@.tmp && mv $@.tmp $@
endif
endif
