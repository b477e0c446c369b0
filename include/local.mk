steadyincludedir = $(includedir)/steady
steadyinclude_HEADERS = \
	include/steady/auth.h \
	include/steady/body.h \
	include/steady/cancel.h \
	include/steady/client.h \
	include/steady/error.h \
	include/steady/event.h \
	include/steady/group.h \
	include/steady/headers.h \
	include/steady/journal.h \
	include/steady/json.h \
	include/steady/mock.h \
	include/steady/options.h \
	include/steady/pager.h \
	include/steady/postgres.h \
	include/steady/replay.h \
	include/steady/request.h \
	include/steady/result.h \
	include/steady/steady.h \
	include/steady/stream.h \
	include/steady/trace.h \
	include/steady/types.h \
	include/steady/version.h \
	include/steady/work.h \
	include/steady/worker.h
