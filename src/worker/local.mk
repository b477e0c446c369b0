src_steady_SOURCES += src/worker/monitor.c
src_steady_SOURCES += src/worker/monitor.h
src_steady_SOURCES += src/worker/worker.c
