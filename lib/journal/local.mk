if HAVE_SQLITE
noinst_LTLIBRARIES += lib/journal/libjournal.la
lib_LTLIBRARIES += lib/journal/libsteady-journal.la
pkgconfig_DATA += lib/journal/libsteady-journal.pc
endif

lib_journal_libsteady_journal_la_SOURCES =
lib_journal_libsteady_journal_la_LIBADD = lib/journal/libjournal.la lib/libsteady.la
lib_journal_libsteady_journal_la_LDFLAGS = -version-info 1:0:1 -no-undefined \
	-Wl,--version-script=$(top_srcdir)/lib/journal/libsteady-journal.map
EXTRA_lib_journal_libsteady_journal_la_DEPENDENCIES = lib/journal/libsteady-journal.map
EXTRA_DIST += lib/journal/libsteady-journal.map

# The tests link this uninstalled library, beside lib/libcore.la.
lib_journal_libjournal_la_CPPFLAGS = $(PRIVATE_CPPFLAGS) $(SQLITE_CFLAGS) $(LIBPQ_CFLAGS)
lib_journal_libjournal_la_LIBADD = $(SQLITE_LIBS) $(DEPS_LIBS) $(DL_LIBS)
lib_journal_libjournal_la_SOURCES =
lib_journal_libjournal_la_SOURCES += lib/journal/blob.c
lib_journal_libjournal_la_SOURCES += lib/journal/blob.h
lib_journal_libjournal_la_SOURCES += lib/journal/commit.c
lib_journal_libjournal_la_SOURCES += lib/journal/committer.c
lib_journal_libjournal_la_SOURCES += lib/journal/committer.h
lib_journal_libjournal_la_SOURCES += lib/journal/describe.c
lib_journal_libjournal_la_SOURCES += lib/journal/digest.c
lib_journal_libjournal_la_SOURCES += lib/journal/digest.h
lib_journal_libjournal_la_SOURCES += lib/journal/entry.c
lib_journal_libjournal_la_SOURCES += lib/journal/entry.h
lib_journal_libjournal_la_SOURCES += lib/journal/journal.c
lib_journal_libjournal_la_SOURCES += lib/journal/lock.c
lib_journal_libjournal_la_SOURCES += lib/journal/open_call.c
lib_journal_libjournal_la_SOURCES += lib/journal/queued.c
lib_journal_libjournal_la_SOURCES += lib/journal/rebuild.c
lib_journal_libjournal_la_SOURCES += lib/journal/record.c
lib_journal_libjournal_la_SOURCES += lib/journal/record.h
lib_journal_libjournal_la_SOURCES += lib/journal/result.c
lib_journal_libjournal_la_SOURCES += lib/journal/resume.c
lib_journal_libjournal_la_SOURCES += lib/journal/review.c
lib_journal_libjournal_la_SOURCES += lib/journal/run.c
lib_journal_libjournal_la_SOURCES += lib/journal/send.c
lib_journal_libjournal_la_SOURCES += lib/journal/service.c
lib_journal_libjournal_la_SOURCES += lib/journal/service.h
lib_journal_libjournal_la_SOURCES += lib/journal/sqlite/database.c
lib_journal_libjournal_la_SOURCES += lib/journal/sqlite/file.c
lib_journal_libjournal_la_SOURCES += lib/journal/sqlite/file.h
lib_journal_libjournal_la_SOURCES += lib/journal/sqlite/methods.c
lib_journal_libjournal_la_SOURCES += lib/journal/sqlite/migrate.c
lib_journal_libjournal_la_SOURCES += lib/journal/sqlite/open.c
lib_journal_libjournal_la_SOURCES += lib/journal/sqlite/rows.c
lib_journal_libjournal_la_SOURCES += lib/journal/sqlite/sqlite.h
lib_journal_libjournal_la_SOURCES += lib/journal/stamp.c
lib_journal_libjournal_la_SOURCES += lib/journal/stamp.h
lib_journal_libjournal_la_SOURCES += lib/journal/state.h
lib_journal_libjournal_la_SOURCES += lib/journal/store.h
lib_journal_libjournal_la_SOURCES += lib/journal/stored_request.h
lib_journal_libjournal_la_SOURCES += lib/journal/submission.c
lib_journal_libjournal_la_SOURCES += lib/journal/worker/claim.c
lib_journal_libjournal_la_SOURCES += lib/journal/worker/round.c
lib_journal_libjournal_la_SOURCES += lib/journal/worker/worker.c
lib_journal_libjournal_la_SOURCES += lib/journal/worker/worker.h

include lib/journal/postgres/local.mk
