lib_libcore_la_SOURCES += lib/os/clock.c
lib_libcore_la_SOURCES += lib/os/clock.h
lib_libcore_la_SOURCES += lib/os/mailbox.h
lib_libcore_la_SOURCES += lib/os/outfile.c
lib_libcore_la_SOURCES += lib/os/outfile.h
lib_libcore_la_SOURCES += lib/os/replacement.c
lib_libcore_la_SOURCES += lib/os/replacement.h
