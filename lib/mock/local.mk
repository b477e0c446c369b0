lib_libcore_la_SOURCES += lib/mock/mock.c
lib_libcore_la_SOURCES += lib/mock/mock.h
lib_libcore_la_SOURCES += lib/mock/moment.c
lib_libcore_la_SOURCES += lib/mock/moment.h
lib_libcore_la_SOURCES += lib/mock/script.c
lib_libcore_la_SOURCES += lib/mock/server.c
lib_libcore_la_SOURCES += lib/mock/state.h
