lib_libcore_la_SOURCES += lib/client/options.h
lib_libcore_la_SOURCES += lib/client/request.h
lib_libcore_la_SOURCES += lib/client/settings.h
