lib_libcore_la_SOURCES += lib/group/group.h
