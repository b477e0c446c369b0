/* The input is a stream of events. It is read whole, and in pieces whose sizes it also chooses. */
#include "content/event_stream.h"

#include "fuzz/fuzz.h"

#include <string.h>

enum {
    MAX_EVENT_BYTES = 600
};

static struct sy_buffer transcribe(struct input input, bool in_pieces)
{
    struct sy_event_stream stream = {.max_event_bytes = MAX_EVENT_BYTES};
    struct sy_buffer seen = {0};
    enum sy_event_step step = SY_EVENT_NEEDS_MORE;
    const char *end = input.text + input.size;
    for (const char *at = input.text; at < end && step != SY_EVENT_FAILED;) {
        const char *stop = in_pieces ? at + sy_min(end - at, 1 + (unsigned char)*at % 7) : end;
        struct sy_server_event event;
        while ((step = sy_event_stream_next(&stream, &at, stop, &event, NULL)) == SY_EVENT_FOUND) {
            require(event.length < MAX_EVENT_BYTES && event.data[event.length] == '\0');
            require(!strpbrk(event.id, "\r\n") && !memchr(event.data, '\r', event.length));
            sy_buffer_printf(&seen, "%s\r%s\r", event.type, event.id);
            sy_buffer_append(&seen, event.data, event.length + 1);
        }
    }
    sy_buffer_printf(&seen, "%d %lld %s", step, (long long)stream.retry_ms,
                     sy_buffer_text(&stream.last_id));
    sy_event_stream_free(&stream);
    return seen;
}

void fuzz_event_stream(struct input input)
{
    struct sy_buffer whole = transcribe(input, false);
    struct sy_buffer split = transcribe(input, true);
    require(whole.length == split.length && memcmp(whole.bytes, split.bytes, whole.length) == 0);
    sy_buffer_free(&whole);
    sy_buffer_free(&split);
}
