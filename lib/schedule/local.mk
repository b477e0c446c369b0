lib_libcore_la_SOURCES += lib/schedule/origin.c
lib_libcore_la_SOURCES += lib/schedule/origin.h
lib_libcore_la_SOURCES += lib/schedule/schedule.h
lib_libcore_la_SOURCES += lib/schedule/service.c
lib_libcore_la_SOURCES += lib/schedule/slots.c
lib_libcore_la_SOURCES += lib/schedule/waiter.c
