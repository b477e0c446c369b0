lib_libcore_la_SOURCES += lib/secrets/echo.c
lib_libcore_la_SOURCES += lib/secrets/echo.h
lib_libcore_la_SOURCES += lib/secrets/redact.c
lib_libcore_la_SOURCES += lib/secrets/redact.h
