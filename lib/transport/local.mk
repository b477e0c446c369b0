lib_libcore_la_SOURCES += lib/transport/connection.h
lib_libcore_la_SOURCES += lib/transport/exchange.c
lib_libcore_la_SOURCES += lib/transport/exchange.h
lib_libcore_la_SOURCES += lib/transport/loop.c
lib_libcore_la_SOURCES += lib/transport/loop.h
lib_libcore_la_SOURCES += lib/transport/url.c
lib_libcore_la_SOURCES += lib/transport/url.h
