if HAVE_SQLITE
bin_PROGRAMS += src/steady
endif
src_steady_LDADD = lib/journal/libsteady-journal.la lib/libsteady.la $(DEPS_LIBS) -lm -lresolv
# Our own libraries are linked in, unless configured with --disable-static. The command then starts
# sooner, and in the build tree it is the program itself instead of a libtool script.
src_steady_LDFLAGS = -static
src_steady_SOURCES =
src_steady_SOURCES += src/advice.c
src_steady_SOURCES += src/advice.h
src_steady_SOURCES += src/batch/batch.c
src_steady_SOURCES += src/batch/batch.h
src_steady_SOURCES += src/batch/bytes.c
src_steady_SOURCES += src/batch/bytes.h
src_steady_SOURCES += src/batch/calls.c
src_steady_SOURCES += src/batch/calls.h
src_steady_SOURCES += src/batch/feed.c
src_steady_SOURCES += src/batch/feed.h
src_steady_SOURCES += src/batch/fields.c
src_steady_SOURCES += src/batch/fields.h
src_steady_SOURCES += src/batch/index.c
src_steady_SOURCES += src/batch/index.h
src_steady_SOURCES += src/batch/lines.c
src_steady_SOURCES += src/batch/lines.h
src_steady_SOURCES += src/batch/load.c
src_steady_SOURCES += src/batch/pack.c
src_steady_SOURCES += src/batch/pack.h
src_steady_SOURCES += src/batch/plan.c
src_steady_SOURCES += src/batch/printer.c
src_steady_SOURCES += src/batch/printer.h
src_steady_SOURCES += src/batch/report.c
src_steady_SOURCES += src/batch/report.h
src_steady_SOURCES += src/batch/row.c
src_steady_SOURCES += src/batch/row.h
src_steady_SOURCES += src/batch/run.c
src_steady_SOURCES += src/batch/shelf.c
src_steady_SOURCES += src/batch/shelf.h
src_steady_SOURCES += src/batch/show.c
src_steady_SOURCES += src/batch/tally.c
src_steady_SOURCES += src/batch/tally.h
src_steady_SOURCES += src/batch/typed.c
src_steady_SOURCES += src/batch/typed.h
src_steady_SOURCES += src/call/call.c
src_steady_SOURCES += src/call/call.h
src_steady_SOURCES += src/call/call_flags.c
src_steady_SOURCES += src/call/data.c
src_steady_SOURCES += src/call/data.h
src_steady_SOURCES += src/call/form.c
src_steady_SOURCES += src/call/progress.c
src_steady_SOURCES += src/call/progress.h
src_steady_SOURCES += src/call/reply.c
src_steady_SOURCES += src/call/reply.h
src_steady_SOURCES += src/call/request.c
src_steady_SOURCES += src/call/request.h
include src/batch/local.mk
src_steady_SOURCES += src/call.c
src_steady_SOURCES += src/call.h
src_steady_SOURCES += src/call_flags.c
src_steady_SOURCES += src/command.h
src_steady_SOURCES += src/completion.c
src_steady_SOURCES += src/flags.c
src_steady_SOURCES += src/flags.h
src_steady_SOURCES += src/headers.c
src_steady_SOURCES += src/headers.h
src_steady_SOURCES += src/help.c
src_steady_SOURCES += src/help.h
src_steady_SOURCES += src/input.c
src_steady_SOURCES += src/input.h
src_steady_SOURCES += src/journal/actions.h
src_steady_SOURCES += src/journal/journal.c
src_steady_SOURCES += src/journal/look.c
src_steady_SOURCES += src/journal/retry.c
src_steady_SOURCES += src/main.c
src_steady_SOURCES += src/manual.c
src_steady_SOURCES += src/output.c
src_steady_SOURCES += src/output.h
src_steady_SOURCES += src/pages.c
src_steady_SOURCES += src/pages.h
src_steady_SOURCES += src/say.c
src_steady_SOURCES += src/say.h
src_steady_SOURCES += src/session.c
src_steady_SOURCES += src/session.h
src_steady_SOURCES += src/shared_flags.c
src_steady_SOURCES += src/signals.c
src_steady_SOURCES += src/signals.h
src_steady_SOURCES += src/status.c
src_steady_SOURCES += src/simulate/chart.c
src_steady_SOURCES += src/simulate/chart.h
src_steady_SOURCES += src/simulate/delays.c
src_steady_SOURCES += src/simulate/herd.c
src_steady_SOURCES += src/simulate/lab.c
src_steady_SOURCES += src/simulate/scenario.c
src_steady_SOURCES += src/simulate/scenario.h
src_steady_SOURCES += src/simulate/simulate.c
src_steady_SOURCES += src/spool.c
src_steady_SOURCES += src/spool.h

# The command prints its own man page and completion script, so it must be able to run here.
if HAVE_SQLITE
if CAN_RUN_PROGRAMS
nodist_man1_MANS = src/steady.1
bashcompletiondir = $(datadir)/bash-completion/completions
nodist_bashcompletion_DATA = src/completions/steady
CLEANFILES += $(nodist_man1_MANS) $(nodist_bashcompletion_DATA)

src/steady.1: src/steady$(EXEEXT)
	$(AM_V_GEN)src/steady manual >$@.tmp && mv $@.tmp $@

src/completions/steady: src/steady$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && src/steady completion >$@.tmp && mv $@.tmp $@
endif
endif
