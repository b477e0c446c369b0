/* Standard output, written without blocking. While a slow reader held the process up, the replies
 * to writes in flight would go unread until their deadlines had made them unknown. */
#ifndef BATCH_PRINTER_H
#define BATCH_PRINTER_H

#include "bytes.h"

struct printer {
    struct bytes text; /* whole lines are added here */
    size_t written;
    bool may_block; /* it is no regular file */
    bool is_terminal;
    bool is_broken; /* a complaint was made, and all further text is dropped */
};

void printer_start(struct printer *printer);

/* How many bytes wait to be written. */
size_t printer_backlog(const struct printer *printer);

/* Writes as much as the reader will take, waiting for it up to patience_ms at a time. */
void printer_write(struct printer *printer, int patience_ms);

/* Complains, with an errno as the cause, and drops all text from now on. */
void printer_give_up(struct printer *printer, int cause);

#endif
