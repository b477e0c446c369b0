#include "telemetry/tracer.h"

#include "content/json_write.h"
#include "telemetry/spans.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <steady/result.h>
#include <steady/version.h>
#include <string.h>

enum {
    MOST_WAITING_BYTES = 16 << 20,
    USUAL_CALL_BYTES = 2048
};

/* One call's spans. */
struct record {
    struct record *older;
    size_t length;
    char text[];
};

/* It has no lock, so neither a flush nor a fork can hold up a call. */
struct steady_tracer {
    _Atomic(struct record *) newest;
    atomic_size_t waiting_bytes;
    atomic_uint_least64_t dropped;
    atomic_size_t references;
    char *opening; /* an export request, up to its first span */
};

static const char closing[] = "]}]}]}";

steady_tracer *steady_tracer_new(const char *service_name)
{
    struct sy_buffer opening = {0};
    sy_buffer_append_text(&opening, "{\"resourceSpans\":[{\"resource\":{\"attributes\":["
                                    "{\"key\":\"service.name\",\"value\":{");
    sy_json_put_text(&opening, "stringValue",
                     service_name && *service_name ? service_name : "unknown_service");
    sy_buffer_append_text(&opening, "}}]},\"scopeSpans\":[{\"scope\":{\"name\":\"libsteady\","
                                    "\"version\":\"" STEADY_VERSION "\"},\"spans\":[");
    steady_tracer *tracer = opening.failed ? NULL : calloc(1, sizeof *tracer);
    if (tracer) {
        atomic_init(&tracer->references, 1);
        tracer->opening = sy_buffer_take(&opening);
    }
    sy_buffer_free(&opening);
    return tracer;
}

steady_tracer *sy_tracer_retain(steady_tracer *tracer)
{
    if (tracer)
        atomic_fetch_add(&tracer->references, 1);
    return tracer;
}

static void free_records(struct record *record)
{
    while (record) {
        struct record *older = record->older;
        free(record);
        record = older;
    }
}

void steady_tracer_free(steady_tracer *tracer)
{
    if (!tracer || atomic_fetch_sub(&tracer->references, 1) != 1)
        return;
    free_records(atomic_load(&tracer->newest));
    free(tracer->opening);
    free(tracer);
}

static void push(steady_tracer *tracer, struct record *newest, struct record *oldest)
{
    struct record *older = atomic_load(&tracer->newest);
    do
        oldest->older = older;
    while (!atomic_compare_exchange_weak(&tracer->newest, &older, newest));
}

void sy_tracer_record(steady_tracer *tracer, const steady_event *call_ended,
                      const struct sy_trace *trace, const char *tracestate, int64_t wall_us)
{
    if (!trace->call_span || !(trace->flags & SY_TRACE_SAMPLED))
        return;
    struct sy_buffer spans = {0};
    struct record *record = NULL;
    if (atomic_load(&tracer->waiting_bytes) < MOST_WAITING_BYTES) {
        sy_buffer_reserve(&spans, USUAL_CALL_BYTES);
        sy_append_spans(&spans, call_ended, trace, tracestate, wall_us);
        record = spans.failed ? NULL : malloc(sizeof *record + spans.length);
    }
    if (record) {
        record->length = spans.length;
        memcpy(record->text, sy_buffer_text(&spans), spans.length);
        atomic_fetch_add(&tracer->waiting_bytes, spans.length);
        push(tracer, record, record);
    } else {
        atomic_fetch_add(&tracer->dropped, 1 + steady_result_attempt_count(call_ended->result));
    }
    sy_buffer_free(&spans);
}

char *steady_tracer_flush(steady_tracer *tracer)
{
    struct record *newest = tracer ? atomic_exchange(&tracer->newest, NULL) : NULL;
    if (!newest)
        return NULL;
    struct record *oldest = newest;
    size_t length = newest->length;
    for (; oldest->older; oldest = oldest->older)
        length += oldest->older->length;

    const size_t start = strlen(tracer->opening);
    char *text = malloc(start + length + sizeof closing);
    if (!text) {
        push(tracer, newest, oldest);
        return NULL;
    }
    /* Filled from the end. The opening then covers the first span's comma. */
    char *at = text + start - 1 + length;
    memcpy(at, closing, sizeof closing);
    for (const struct record *record = newest; record; record = record->older) {
        at -= record->length;
        memcpy(at, record->text, record->length);
    }
    memcpy(text, tracer->opening, start);
    free_records(newest);
    atomic_fetch_sub(&tracer->waiting_bytes, length);
    return text;
}

uint64_t steady_tracer_dropped(const steady_tracer *tracer)
{
    return tracer ? atomic_load(&tracer->dropped) : 0;
}
