# The store is part of libsteady-journal, and loads libpq when it is given a URL.
if WITH_POSTGRES
lib_journal_libjournal_la_SOURCES += lib/journal/postgres/connection.c
lib_journal_libjournal_la_SOURCES += lib/journal/postgres/methods.c
lib_journal_libjournal_la_SOURCES += lib/journal/postgres/postgres.h
lib_journal_libjournal_la_SOURCES += lib/journal/postgres/wire.c
lib_LTLIBRARIES += lib/journal/postgres/libsteady-postgres.la
pkgconfig_DATA += lib/journal/postgres/libsteady-postgres.pc
else
lib_journal_libjournal_la_SOURCES += lib/journal/postgres/absent.c
endif

# This one links libpq, since it is given the application's connection.
lib_journal_postgres_libsteady_postgres_la_SOURCES = lib/journal/postgres/submit.c
lib_journal_postgres_libsteady_postgres_la_CPPFLAGS = $(PRIVATE_CPPFLAGS) $(LIBPQ_CFLAGS)
lib_journal_postgres_libsteady_postgres_la_LIBADD = lib/journal/libsteady-journal.la \
	lib/libsteady.la $(LIBPQ_LIBS)
lib_journal_postgres_libsteady_postgres_la_LDFLAGS = -version-info 0:0:0 -no-undefined \
	-Wl,--version-script=$(top_srcdir)/lib/journal/postgres/libsteady-postgres.map
EXTRA_lib_journal_postgres_libsteady_postgres_la_DEPENDENCIES = \
	lib/journal/postgres/libsteady-postgres.map
EXTRA_DIST += lib/journal/postgres/libsteady-postgres.map

schema_files = \
	$(srcdir)/lib/journal/postgres/schema/tables.sql \
	$(srcdir)/lib/journal/postgres/schema/submit.sql \
	$(srcdir)/lib/journal/postgres/schema/settle.sql \
	$(srcdir)/lib/journal/postgres/schema/store.sql \
	$(srcdir)/lib/journal/postgres/schema/grants.sql
EXTRA_DIST += $(schema_files)
nodist_lib_journal_libjournal_la_SOURCES = lib/journal/postgres/schema.c
CLEANFILES += lib/journal/postgres/schema.c

lib/journal/postgres/schema.c: $(schema_files)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { \
		echo '#include <steady/journal.h>'; \
		echo 'const char *steady_journal_schema(void) { static const char text[] = {'; \
		cat $(schema_files) | od -An -v -td1 | sed 's/[0-9][0-9]*/&,/g'; \
		echo '0}; return text; }'; } >$@.tmp && mv $@.tmp $@
