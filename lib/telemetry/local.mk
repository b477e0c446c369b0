lib_libcore_la_SOURCES += lib/telemetry/context.h
lib_libcore_la_SOURCES += lib/telemetry/event.h
lib_libcore_la_SOURCES += lib/telemetry/metrics.h
lib_libcore_la_SOURCES += lib/telemetry/tracer.h
