lib_libcore_la_SOURCES += lib/mock/mock.h
