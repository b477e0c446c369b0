#include "row.h"

#include <string.h>

struct row row_unpack(struct span record)
{
    struct row_head head;
    memcpy(&head, record.start, sizeof head);
    struct row row = {.line = head.line,
                      .size = record.length,
                      .body_length = head.body_length,
                      .is_write = head.is_write};
    for (size_t i = 0; i < ROW_PARTS; i++)
        row.parts[i] = head.starts[i] ? record.start + head.starts[i] : NULL;
    return row;
}

void row_mark_write(char *record)
{
    memcpy(record + offsetof(struct row_head, is_write), &(bool){true}, sizeof(bool));
}

steady_request *row_request(const struct row *row)
{
    steady_request *request = steady_request_new(row->parts[ROW_METHOD], row->parts[ROW_URL]);
    if (row->parts[ROW_BODY])
        steady_request_set_body(request, row->parts[ROW_CONTENT_TYPE], row->parts[ROW_BODY],
                                row->body_length);
    if (row->parts[ROW_KEY])
        steady_request_set_idempotency_key(request, row->parts[ROW_KEY]);
    for (const char *name = row->parts[ROW_HEADERS]; name && *name;) {
        const char *value = strchr(name, '\0') + 1;
        if (*value == ROW_HEADER_SENT)
            steady_request_add_header(request, name, value + 1);
        else
            steady_request_set_header(request, name, NULL);
        name = strchr(value, '\0') + 1;
    }
    return request;
}
