/* Cuts a stream of bytes into lines, in memory that a line's limit bounds. */
#ifndef BATCH_LINES_H
#define BATCH_LINES_H

#include "bytes.h"

#define LINE_LIMIT_MIB 16

/* Takes a line that is not blank, without a byte-order mark or leading space. False stops. */
typedef bool line_fn(struct span line, size_t number, void *user);

/* Reads and closes an open file. False if take stopped it, or after a complaint. */
bool read_lines(int fd, const char *path, line_fn *take, void *user);

#endif
