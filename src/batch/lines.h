/* Cuts a stream of bytes into lines, in memory that a line's limit bounds. */
#ifndef BATCH_LINES_H
#define BATCH_LINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Takes a line that is not blank, without a byte-order mark or space around it. False stops. */
typedef bool line_fn(const char *line, size_t length, int64_t number, void *user);

/* Reads and closes an open file. False if take stopped it, or after a complaint. */
bool read_lines(int fd, const char *path, line_fn *take, void *user);

/* Grows a block that is reused from line to line. False after a complaint. */
bool make_room(char **room, size_t *size, size_t needed);

#endif
