lib_libcore_la_SOURCES += lib/content/body.h
lib_libcore_la_SOURCES += lib/content/inflate.h
lib_libcore_la_SOURCES += lib/content/key_field.h
lib_libcore_la_SOURCES += lib/content/problem.h
