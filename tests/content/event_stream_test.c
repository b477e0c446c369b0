#include "content/event_stream.h"

#include "support/scarcity.h"
#include "support/test.h"

#include <steady/error.h>
#include <string.h>

/* Appends "type/id/data|" for each event, and the name of any fault. A piece of 0 is random. */
static void feed(struct sy_event_stream *stream, const char *text, size_t piece, char *seen)
{
    const char *end = text + strlen(text);
    steady_error *error = NULL;
    seen += strlen(seen);
    for (const char *at = text; at < end && !error;) {
        const char *stop = at + sy_min(end - at, (int64_t)(piece ? piece : test_random_below(9)));
        struct sy_server_event event;
        while (sy_event_stream_next(stream, &at, stop, &event, &error) == SY_EVENT_FOUND) {
            seen = stpcpy(stpcpy(stpcpy(stpcpy(seen, event.type), "/"), event.id), "/");
            memcpy(seen, event.data, event.length);
            seen = stpcpy(seen + event.length, "|");
        }
    }
    if (error)
        stpcpy(seen, steady_fault_name(steady_error_fault(error)));
    steady_error_free(error);
}

static const char *const streams[][2] = {
    {"data: a\ndata:b\ndata:  c\n\n", "message//a\nb\n c|"},
    {"data: a\r\n\r\ndata: b\r\rdata: c\n\r", "message//a|message//b|message//c|"},
    {"\xEF\xBB\xBF"
     "data: a\n\n\xEF\xBB\xBF"
     "data: b\n\n",
     "message//a|"},
    {": ping\n\nData: a\ndata : b\nother\n\n", ""},
    {"data\n\ndata\ndata\n\ndata: cut\n", "message//|message//\n|"},
    {"event: add\ndata: a:b\n\ndata: c\n\n", "add//a:b|message//c|"},
    {"event: lost\n\ndata: a\n\n", "message//a|"},
    {"id: 1\ndata: a\n\ndata: b\n\nid\ndata: c\n\n", "message/1/a|message/1/b|message//c|"},
    {"id: 1\n\nid: 2\n\n\ndata: a\n\n", "message/2/a|"},
    {"data:12345678901234567890123456789012345\n\n",
     "message//12345678901234567890123456789012345|"},
    {"data:a\n\ndata:123456789012345678901234567890123456", "message//a|too_large"},
    {"data:1234567890123456789\ndata:1234567890123456789\n\n", "too_large"},
};

TEST_EACH(a_stream_is_read_as_the_standard_says, streams)
{
    for (size_t piece = 1; piece <= strlen(streams[row][0]); piece++) {
        struct sy_event_stream stream = {.max_event_bytes = 40};
        char seen[100] = "";
        feed(&stream, streams[row][0], piece, seen);
        ck_assert_str_eq(seen, streams[row][1]);
        sy_event_stream_free(&stream);
    }
}

TEST(a_reconnection_starts_from_the_last_whole_event)
{
    struct sy_event_stream stream = {.max_event_bytes = 100};
    char seen[100] = "";
    feed(&stream, "retry: 250\nretry: 9s\nretry\nid: 1\ndata: a\n\nid: 2\nevent: x\ndata: b\nda", 0,
         seen);
    sy_event_stream_restart(&stream);
    ck_assert_str_eq(stream.last_id.bytes, "1");
    ck_assert(stream.has_retry && stream.retry_ms == 250);
    feed(&stream,
         "\xEF\xBB\xBF"
         "data: c\n\n",
         0, seen);
    ck_assert_str_eq(seen, "message/1/a|message/1/c|");
    sy_event_stream_free(&stream);
}

TEST(the_events_are_the_same_however_the_bytes_are_split)
{
    static const char *const pieces[] = {"data:", "data: a\n", "id:",         "event:", "\n",
                                         "\n",    "\r",        "\r\n",        " ",      ":",
                                         "7",     "retry:",    "\xEF\xBB\xBF"};
    int with_events = 0;
    for (int round = 0; round < 5000; round++) {
        char text[400];
        char *end = text;
        for (int i = 0; i < 40; i++)
            end = stpcpy(end, pieces[test_random_below(SY_COUNT(pieces))]);
        struct sy_event_stream whole = {.max_event_bytes = 20 + test_random_below(60)};
        struct sy_event_stream split = whole;
        char expected[4000] = "";
        char seen[4000] = "";
        feed(&whole, text, sizeof text, expected);
        feed(&split, text, 0, seen);
        if (strcmp(seen, expected) != 0 || whole.retry_ms != split.retry_ms ||
            strcmp(sy_buffer_text(&whole.last_id), sy_buffer_text(&split.last_id)) != 0)
            ck_abort_msg("split, it gives %s and not %s", seen, expected);
        with_events += strchr(seen, '|') != NULL;
        sy_event_stream_free(&whole);
        sy_event_stream_free(&split);
    }
    ck_assert_int_gt(with_events, 1000);
}

TEST(memory_is_needed_only_at_first_and_a_lack_of_it_is_reported)
{
    static const char text[] = "id: 1\nevent: add\ndata: a\ndata: b\n\n";
    for (long allocation = 1; allocation <= 5; allocation++) {
        struct sy_event_stream stream = {.max_event_bytes = 100};
        char seen[100] = "";
        allocation_countdown = allocation;
        feed(&stream, text, 3, seen);
        ck_assert_str_eq(seen, "no_memory");
        sy_event_stream_free(&stream);
    }
    struct sy_event_stream stream = {.max_event_bytes = 100};
    for (int i = 0; i < 1000; i++) {
        char seen[100] = "";
        allocation_countdown = i >= 2;
        feed(&stream, text, 3, seen);
        allocation_countdown = 0;
        ck_assert_str_eq(seen, "add/1/a\nb|");
    }
    sy_event_stream_free(&stream);
}
