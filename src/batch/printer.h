/* An output that is written without blocking. While a slow reader held the process up, the replies
 * to writes in flight would go unread until their deadlines had made them unknown. */
#ifndef BATCH_PRINTER_H
#define BATCH_PRINTER_H

#include <stdbool.h>
#include <stdio.h>

struct printer {
    FILE *stream; /* in memory; whole lines are added to it */
    char *text;
    size_t length;
    size_t written;
    int fd;
    bool owns_fd;
    bool may_block; /* it is no regular file */
    int error;      /* an errno, once set; all further text is dropped */
};

/* False without memory. Close it either way. */
bool printer_open(struct printer *printer, int fd);
void printer_close(struct printer *printer);

/* How many bytes were added since the reader last caught up. */
size_t printer_backlog(struct printer *printer);

/* Writes as much as the reader will take at once. */
void printer_write(struct printer *printer);

#endif
