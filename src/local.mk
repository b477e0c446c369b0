if HAVE_SQLITE
bin_PROGRAMS += src/steady
endif
src_steady_LDADD = lib/journal/libsteady-journal.la lib/libsteady.la $(DEPS_LIBS) -lm -lresolv
# Our own libraries are linked in, unless configured with --disable-static. The command then starts
# sooner, and in the build tree it is the program itself instead of a libtool script.
src_steady_LDFLAGS = -static
src_steady_SOURCES =
include src/batch/local.mk
include src/worker/local.mk
src_steady_SOURCES += src/call/call.c
src_steady_SOURCES += src/call/call.h
src_steady_SOURCES += src/call/call_flags.c
src_steady_SOURCES += src/call/data.c
src_steady_SOURCES += src/call/data.h
src_steady_SOURCES += src/call/events.c
src_steady_SOURCES += src/call/events.h
src_steady_SOURCES += src/call/form.c
src_steady_SOURCES += src/call/heads.c
src_steady_SOURCES += src/call/heads.h
src_steady_SOURCES += src/call/netrc.c
src_steady_SOURCES += src/call/netrc.h
src_steady_SOURCES += src/call/partial.c
src_steady_SOURCES += src/call/partial.h
src_steady_SOURCES += src/call/progress.c
src_steady_SOURCES += src/call/progress.h
src_steady_SOURCES += src/call/reply.c
src_steady_SOURCES += src/call/reply.h
src_steady_SOURCES += src/call/request.c
src_steady_SOURCES += src/call/request.h
src_steady_SOURCES += src/call/url.c
src_steady_SOURCES += src/call/url.h
src_steady_SOURCES += src/call/variables.c
src_steady_SOURCES += src/call/variables.h
src_steady_SOURCES += src/call/way_out.c
src_steady_SOURCES += src/call/way_out.h
src_steady_SOURCES += src/call/write_out.c
src_steady_SOURCES += src/call/write_out.h
src_steady_SOURCES += src/command.h
src_steady_SOURCES += src/completion.c
src_steady_SOURCES += src/config.c
src_steady_SOURCES += src/config.h
src_steady_SOURCES += src/curl_options.c
src_steady_SOURCES += src/curl_options.h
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
src_steady_SOURCES += src/parser.c
src_steady_SOURCES += src/refusals.c
src_steady_SOURCES += src/refusals.h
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
src_steady_SOURCES += src/simulate/limiter.c
src_steady_SOURCES += src/simulate/limiter.h
src_steady_SOURCES += src/simulate/limits.c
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
