/* Reading a reply's status line and headers, a line at a time. */
#ifndef SY_TRANSPORT_HEAD_H
#define SY_TRANSPORT_HEAD_H

#include "transport/exchange.h"

/* Zeroed, nothing has been read. */
struct sy_head {
    int status; /* of the head being read, which may be an interim one */
    size_t bytes;
    size_t lines;
    bool is_chunked;
    bool has_length;
    int64_t length;
};

/* Takes a line with its ending. The blank line after a final status sets the reply's status and
 * calls on_head. False with the exchange's fault set. */
bool sy_head_read_line(struct sy_head *head, struct sy_exchange *exchange, const char *line,
                       size_t length);

#endif
