lib_libcore_la_SOURCES += lib/secrets/mask.c
lib_libcore_la_SOURCES += lib/secrets/names.c
lib_libcore_la_SOURCES += lib/secrets/names.h
lib_libcore_la_SOURCES += lib/secrets/redact.c
lib_libcore_la_SOURCES += lib/secrets/scan.c
lib_libcore_la_SOURCES += lib/secrets/secrets.c
lib_libcore_la_SOURCES += lib/secrets/secrets.h
