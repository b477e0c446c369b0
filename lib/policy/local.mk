lib_libcore_la_SOURCES += lib/policy/backoff.h
lib_libcore_la_SOURCES += lib/policy/deadline.h
lib_libcore_la_SOURCES += lib/policy/guard.h
lib_libcore_la_SOURCES += lib/policy/http_date.h
lib_libcore_la_SOURCES += lib/policy/retry_after.h
