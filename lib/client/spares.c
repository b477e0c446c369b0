#include "client/spares.h"

#include <stdlib.h>

enum {
    LARGE_BYTES = 8 * 1024,
    MOST_REPLIES = 128,
    MOST_BYTES = 16 * 1024 * 1024
};

/* Lies at the start of the buffer's own memory. */
struct sy_spare {
    struct sy_spare *next;
    size_t capacity;
};

static void keep_body(struct sy_spares *spares, struct sy_buffer *body)
{
    if (body->capacity > MOST_BYTES - spares->body_bytes) {
        sy_buffer_free(body);
        return;
    }
    struct sy_spare *spare = (void *)body->bytes;
    *spare = (struct sy_spare){spares->bodies, body->capacity};
    spares->bodies = spare;
    spares->body_bytes += spare->capacity;
    *body = (struct sy_buffer){0};
}

static struct sy_buffer take_body(struct sy_spares *spares)
{
    struct sy_spare *spare = spares->bodies;
    const struct sy_buffer body = {.bytes = (char *)spare, .capacity = spare->capacity};
    spares->bodies = spare->next;
    spares->body_bytes -= spare->capacity;
    body.bytes[0] = '\0';
    return body;
}

struct sy_reply *sy_spares_take(struct sy_spares *spares)
{
    struct sy_reply *reply = spares->replies;
    if (!reply)
        return calloc(1, sizeof *reply);
    spares->replies = reply->next_spare;
    spares->reply_count--;
    return reply;
}

void sy_spares_keep(struct sy_spares *spares, struct sy_reply *reply)
{
    if (!reply || atomic_load(&reply->sharers) > 0 || spares->reply_count == MOST_REPLIES ||
        reply->headers.packed.capacity > LARGE_BYTES) {
        sy_reply_release(reply);
        return;
    }
    if (reply->body.capacity > LARGE_BYTES)
        keep_body(spares, &reply->body);
    sy_buffer_truncate(&reply->body, 0);
    sy_headers_clear(&reply->headers);
    reply->status = 0;
    reply->status_line[0] = '\0';
    reply->next_spare = spares->replies;
    spares->replies = reply;
    spares->reply_count++;
}

bool sy_spares_reserve(struct sy_spares *spares, struct sy_buffer *body, size_t extra)
{
    if (spares->bodies && body->capacity <= LARGE_BYTES && body->length + extra > LARGE_BYTES) {
        struct sy_buffer larger = take_body(spares);
        sy_buffer_append(&larger, body->bytes, body->length);
        sy_buffer_free(body);
        *body = larger;
    }
    return sy_buffer_reserve(body, extra);
}

void sy_spares_free(struct sy_spares *spares)
{
    while (spares->replies)
        sy_reply_release(sy_spares_take(spares));
    while (spares->bodies)
        free(take_body(spares).bytes);
}
