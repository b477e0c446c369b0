/* Server-sent events (WHATWG HTML, 9.2). However the bytes are split, the events are the same. */
#ifndef SY_CONTENT_EVENT_STREAM_H
#define SY_CONTENT_EVENT_STREAM_H

#include "base/buffer.h"

#include <steady/types.h>

/* Lent until the stream is next used. A NUL follows each text, whose bytes are as they came. */
struct sy_server_event {
    const char *type; /* "message" unless the server named another */
    const char *id;   /* the latest that the server gave, or "" */
    const char *data;
    size_t length;
};

/* Start with one that is zeroed but for its limit. */
struct sy_event_stream {
    size_t max_event_bytes; /* of an event's data so far, with the line that is being read */

    /* For a reconnection. */
    struct sy_buffer last_id; /* as of the last whole event; empty if there is none */
    int64_t retry_ms;
    bool has_retry;

    struct sy_buffer line; /* if it is split between pieces */
    struct sy_buffer type;
    struct sy_buffer id;
    struct sy_buffer data;
    bool has_id;
    bool has_begun;     /* so a byte-order mark is only text */
    bool follows_cr;    /* so an LF ends no line */
    bool has_delivered; /* the type and data are those of the last event */
};

enum sy_event_step {
    SY_EVENT_FOUND,
    SY_EVENT_NEEDS_MORE, /* all the bytes were taken */
    SY_EVENT_FAILED      /* with *error set: TOO_LARGE, or no memory */
};

/* Takes bytes up to the end of the next event, and moves *at past them. */
enum sy_event_step sy_event_stream_next(struct sy_event_stream *stream, const char **at,
                                        const char *end, struct sy_server_event *event,
                                        steady_error **error);

/* Whether an end here would lose part of an event. */
bool sy_event_stream_is_inside_event(const struct sy_event_stream *stream);

/* For a new connection: discards an unfinished event, and keeps the last id and the wait. */
void sy_event_stream_restart(struct sy_event_stream *stream);

void sy_event_stream_free(struct sy_event_stream *stream);

#endif
