# On the public API alone: lib/ is not on its include path.
if HAVE_SQLITE
noinst_LTLIBRARIES += lib/journal/libjournal.la
lib_LTLIBRARIES += lib/journal/libsteady-journal.la
pkgconfig_DATA += lib/journal/libsteady-journal.pc
endif

lib_journal_libsteady_journal_la_SOURCES =
lib_journal_libsteady_journal_la_LIBADD = lib/journal/libjournal.la lib/libsteady.la
lib_journal_libsteady_journal_la_LDFLAGS = -version-info 0:0:0 -no-undefined \
	-Wl,--version-script=$(top_srcdir)/lib/journal/libsteady-journal.map
EXTRA_lib_journal_libsteady_journal_la_DEPENDENCIES = lib/journal/libsteady-journal.map
EXTRA_DIST += lib/journal/libsteady-journal.map

# The tests link this uninstalled library, beside lib/libcore.la.
lib_journal_libjournal_la_CPPFLAGS = $(AM_CPPFLAGS) $(SQLITE_CFLAGS)
lib_journal_libjournal_la_LIBADD = $(SQLITE_LIBS) $(DEPS_LIBS)
lib_journal_libjournal_la_SOURCES =
lib_journal_libjournal_la_SOURCES += lib/journal/entry.c
lib_journal_libjournal_la_SOURCES += lib/journal/entry.h
lib_journal_libjournal_la_SOURCES += lib/journal/fail.c
lib_journal_libjournal_la_SOURCES += lib/journal/fail.h
lib_journal_libjournal_la_SOURCES += lib/journal/file.c
lib_journal_libjournal_la_SOURCES += lib/journal/file.h
lib_journal_libjournal_la_SOURCES += lib/journal/job.c
lib_journal_libjournal_la_SOURCES += lib/journal/journal.c
lib_journal_libjournal_la_SOURCES += lib/journal/rebuild.c
lib_journal_libjournal_la_SOURCES += lib/journal/recipe.c
lib_journal_libjournal_la_SOURCES += lib/journal/recipe.h
lib_journal_libjournal_la_SOURCES += lib/journal/resume.c
lib_journal_libjournal_la_SOURCES += lib/journal/review.c
lib_journal_libjournal_la_SOURCES += lib/journal/rows.c
lib_journal_libjournal_la_SOURCES += lib/journal/scan.c
lib_journal_libjournal_la_SOURCES += lib/journal/scan.h
lib_journal_libjournal_la_SOURCES += lib/journal/secrets.c
lib_journal_libjournal_la_SOURCES += lib/journal/secrets.h
lib_journal_libjournal_la_SOURCES += lib/journal/stamp.c
lib_journal_libjournal_la_SOURCES += lib/journal/stamp.h
lib_journal_libjournal_la_SOURCES += lib/journal/state.h
lib_journal_libjournal_la_SOURCES += lib/journal/store.c
lib_journal_libjournal_la_SOURCES += lib/journal/store.h
lib_journal_libjournal_la_SOURCES += lib/journal/submit.c
lib_journal_libjournal_la_SOURCES += lib/journal/trip.c
lib_journal_libjournal_la_SOURCES += lib/journal/writer.c
lib_journal_libjournal_la_SOURCES += lib/journal/writer.h
