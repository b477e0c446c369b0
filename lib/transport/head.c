#include "transport/head.h"

#include "base/text.h"

#include <string.h>

enum {
    MAX_BYTES = 256 * 1024,
    MAX_LINES = 1000,
    USUAL_BYTES = 240
};

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static size_t trimmed_length(const char *text, size_t length)
{
    while (length > 0 &&
           (is_blank(text[length - 1]) || text[length - 1] == '\r' || text[length - 1] == '\n'))
        length--;
    return length;
}

static bool refuse(struct sy_exchange *exchange, const char *what)
{
    return sy_exchange_fail(exchange, STEADY_FAULT_MALFORMED, "the reply has %s", what);
}

static bool read_status(struct sy_head *head, struct sy_exchange *exchange, const char *line,
                        size_t length)
{
    struct sy_reply *reply = exchange->reply;
    sy_copy_text(reply->status_line, sizeof reply->status_line, line, length);
    const char *digits = strchr(reply->status_line, ' ');
    if (!digits || !sy_has_prefix(reply->status_line, "HTTP/"))
        return refuse(exchange, "no status line");
    digits += strspn(digits, " ");
    const char *end = digits;
    int64_t status = 0;
    if (!sy_read_integer(&end, &status) || end - digits != 3 || status < 100 ||
        (*end && !is_blank(*end)))
        return refuse(exchange, "a status that is not three digits");
    head->status = (int)status;
    return sy_buffer_reserve(&reply->headers.packed, USUAL_BYTES) ||
           sy_exchange_fail_no_memory(exchange);
}

/* libcurl takes the last of several lengths and ignores a huge one; either could hide a cut. */
static bool check_length(struct sy_head *head, struct sy_exchange *exchange, const char *value)
{
    do {
        value += strspn(value, ", \t");
        int64_t length = 0;
        if (!sy_read_integer(&value, &length) || length == INT64_MAX || !strchr(", \t", *value))
            return refuse(exchange, "a Content-Length that is not a size");
        if (head->has_length && head->length != length)
            return refuse(exchange, "two different Content-Lengths");
        head->has_length = true;
        head->length = length;
    } while (*value);
    return true;
}

/* libcurl overlooks these headers if a blank follows the name. Under any coding but chunked it
 * stops counting bytes, or inflates a stream without asking for its end. */
static bool check_framing(struct sy_head *head, struct sy_exchange *exchange, const char *name,
                          const char *value, bool is_padded)
{
    const bool is_length = sy_same_name(name, "Content-Length");
    if (!is_length && !sy_same_name(name, "Transfer-Encoding"))
        return true;
    if (is_padded)
        return refuse(exchange, "a blank between a framing header's name and its colon");
    if (is_length)
        return check_length(head, exchange, value);
    head->is_chunked = sy_same_name(value, "chunked");
    return head->is_chunked || refuse(exchange, "a Transfer-Encoding other than chunked");
}

/* An obsolete folded line goes on with the previous header's value. */
static bool unfold(struct sy_exchange *exchange, const char *line, size_t length)
{
    steady_headers *headers = &exchange->reply->headers;
    if (headers->packed.length == 0)
        return refuse(exchange, "a folded line before any header");
    while (is_blank(*line)) {
        line++;
        length--;
    }
    return (sy_headers_extend(headers, " ", 1) && sy_headers_extend(headers, line, length)) ||
           sy_exchange_fail_no_memory(exchange);
}

static bool read_header(struct sy_head *head, struct sy_exchange *exchange, const char *line,
                        size_t length)
{
    if (is_blank(*line))
        return unfold(exchange, line, length);
    const char *colon = memchr(line, ':', length);
    if (!colon)
        return refuse(exchange, "a header line without a colon");
    const char *value = colon + 1;
    while (value < line + length && is_blank(*value))
        value++;
    steady_headers *headers = &exchange->reply->headers;
    const size_t start = headers->packed.length;
    const size_t name_length = trimmed_length(line, (size_t)(colon - line));
    if (!sy_headers_add_bytes(headers, line, name_length, value, (size_t)(line + length - value)))
        return sy_exchange_fail_no_memory(exchange);
    const char *name = headers->packed.bytes + start;
    return check_framing(head, exchange, name, name + name_length + 1, line + name_length < colon);
}

static bool end_head(struct sy_head *head, struct sy_exchange *exchange)
{
    if (head->status == 101)
        return refuse(exchange, "switched to another protocol");
    if (head->status >= 200) {
        exchange->reply->status = head->status;
        return exchange->callbacks->on_head(exchange);
    }
    sy_headers_clear(&exchange->reply->headers);
    *head = (struct sy_head){.bytes = head->bytes, .lines = head->lines};
    return true;
}

bool sy_head_read_line(struct sy_head *head, struct sy_exchange *exchange, const char *line,
                       size_t length)
{
    head->bytes += length;
    if (head->bytes > MAX_BYTES || ++head->lines > MAX_LINES)
        return sy_exchange_fail(exchange, STEADY_FAULT_TOO_LARGE,
                                "the reply's headers pass the limit of 256 KiB or 1000 lines");
    const bool is_trailer = exchange->reply->status != 0;
    if (is_trailer)
        return true;
    /* libcurl 8 hands over the part of a line that came before a close. */
    if (length == 0 || line[length - 1] != '\n')
        return sy_exchange_fail(exchange, STEADY_FAULT_TRUNCATED,
                                "the reply stopped within its headers");
    if (memchr(line, '\0', length))
        return refuse(exchange, "a NUL in its headers");
    const size_t text_length = trimmed_length(line, length);
    if (head->status == 0)
        return read_status(head, exchange, line, text_length);
    if (*line == '\r' || *line == '\n')
        return text_length == 0 ? end_head(head, exchange) : refuse(exchange, "a stray line break");
    return text_length == 0 || read_header(head, exchange, line, text_length);
}
