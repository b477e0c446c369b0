#include "content/event_stream.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

enum {
    /* Lines that end in CR alone would otherwise each have all that follows searched for an LF. */
    SEARCH_BYTES = 256
};

static const char *line_end(const char *at, const char *end)
{
    while (at < end) {
        const size_t length = (size_t)sy_min(end - at, SEARCH_BYTES);
        const char *lf = memchr(at, '\n', length);
        const char *cr = memchr(at, '\r', lf ? (size_t)(lf - at) : length);
        if (cr || lf)
            return cr ? cr : lf;
        at += length;
    }
    return end;
}

static bool replace(struct sy_buffer *buffer, const char *bytes, size_t length)
{
    sy_buffer_truncate(buffer, 0);
    return sy_buffer_append(buffer, bytes, length);
}

static void take_retry(struct sy_event_stream *stream, const char *value, const char *end)
{
    int64_t wait_ms = 0;
    const char *at = value;
    for (; at < end && sy_is_digit(*at); at++)
        wait_ms = sy_add(sy_multiply(wait_ms, 10), *at - '0');
    if (at == end && at > value) {
        stream->retry_ms = wait_ms;
        stream->has_retry = true;
    }
}

/* A comment is a field without a name. False without memory. */
static bool take_field(struct sy_event_stream *stream, const char *line, const char *end)
{
    const char *colon = memchr(line, ':', (size_t)(end - line));
    const char *name_end = colon ? colon : end;
    const char *value = colon ? colon + 1 : end;
    value += value < end && *value == ' ';
    const size_t length = (size_t)(end - value);
    if (sy_text_is(line, name_end, "data"))
        return sy_buffer_append(&stream->data, value, length) &&
               sy_buffer_append(&stream->data, "\n", 1);
    if (sy_text_is(line, name_end, "event"))
        return replace(&stream->type, value, length);
    if (sy_text_is(line, name_end, "retry"))
        take_retry(stream, value, end);
    if (!sy_text_is(line, name_end, "id") || memchr(value, '\0', length))
        return true;
    stream->has_id = true;
    return replace(&stream->id, value, length);
}

static void clear_event(struct sy_event_stream *stream)
{
    sy_buffer_truncate(&stream->type, 0);
    sy_buffer_truncate(&stream->data, 0);
    stream->has_id = stream->has_delivered = false;
}

/* The id takes effect even if there is no data, and so no event. */
static enum sy_event_step end_event(struct sy_event_stream *stream, struct sy_server_event *event)
{
    if (stream->has_id) {
        const struct sy_buffer spare = stream->last_id;
        stream->last_id = stream->id;
        stream->id = spare;
    }
    if (stream->data.length == 0) {
        clear_event(stream);
        return SY_EVENT_NEEDS_MORE;
    }
    sy_buffer_truncate(&stream->data, stream->data.length - strlen("\n"));
    stream->has_delivered = true;
    *event = (struct sy_server_event){
        .type = stream->type.length > 0 ? stream->type.bytes : "message",
        .id = sy_buffer_text(&stream->last_id),
        .data = stream->data.bytes,
        .length = stream->data.length,
    };
    return SY_EVENT_FOUND;
}

static enum sy_event_step take_line(struct sy_event_stream *stream, const char *line,
                                    const char *end, struct sy_server_event *event)
{
    if (stream->line.length > 0) {
        if (!sy_buffer_append(&stream->line, line, (size_t)(end - line)))
            return SY_EVENT_FAILED;
        line = stream->line.bytes;
        end = line + stream->line.length;
        stream->line.length = 0;
    }
    if (!stream->has_begun)
        line += sy_byte_order_mark_length(line, (size_t)(end - line));
    stream->has_begun = true;
    if (line == end)
        return end_event(stream, event);
    return take_field(stream, line, end) ? SY_EVENT_NEEDS_MORE : SY_EVENT_FAILED;
}

enum sy_event_step sy_event_stream_next(struct sy_event_stream *stream, const char **at,
                                        const char *end, struct sy_server_event *event,
                                        steady_error **error)
{
    if (stream->has_delivered)
        clear_event(stream);
    enum sy_event_step step = SY_EVENT_NEEDS_MORE;
    while (step == SY_EVENT_NEEDS_MORE && *at < end) {
        const char *line = *at + (stream->follows_cr && **at == '\n');
        const char *stop = line_end(line, end);
        const size_t length = (size_t)(stop - line);
        if (stream->data.length + stream->line.length + length > stream->max_event_bytes) {
            sy_fail(error, STEADY_FAULT_TOO_LARGE, "an event is larger than %zu bytes",
                    stream->max_event_bytes);
            return SY_EVENT_FAILED;
        }
        stream->follows_cr = stop < end && *stop == '\r';
        *at = stop + (stop < end);
        if (stop < end)
            step = take_line(stream, line, stop, event);
        else if (!sy_buffer_append(&stream->line, line, length))
            step = SY_EVENT_FAILED;
    }
    if (step == SY_EVENT_FAILED)
        sy_fail_no_memory(error);
    return step;
}

bool sy_event_stream_is_inside_event(const struct sy_event_stream *stream)
{
    return !stream->has_delivered && (stream->data.length > 0 || stream->type.length > 0 ||
                                      (stream->line.length > 0 && stream->line.bytes[0] != ':'));
}

void sy_event_stream_restart(struct sy_event_stream *stream)
{
    clear_event(stream);
    sy_buffer_truncate(&stream->line, 0);
    stream->has_begun = stream->follows_cr = false;
}

void sy_event_stream_free(struct sy_event_stream *stream)
{
    sy_buffer_free(&stream->last_id);
    sy_buffer_free(&stream->line);
    sy_buffer_free(&stream->type);
    sy_buffer_free(&stream->id);
    sy_buffer_free(&stream->data);
}
