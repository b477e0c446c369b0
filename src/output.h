/* Files that are checked before anything is sent, and written afterwards. */
#ifndef COMMAND_OUTPUT_H
#define COMMAND_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum output_mode {
    OUTPUT_REPLACE, /* a regular file is replaced atomically, keeping its mode and links */
    OUTPUT_APPEND
};

/* All zeros is an output that nobody asked for, which swallows what it is given. */
struct output {
    const char *path;
    char *target; /* the file to rename over, or NULL if fd is written to */
    mode_t permissions;
    int fd;
    bool truncates;
    double ends_s; /* by monotonic_s, the end of waiting for a reader; or 0 */
};

double monotonic_s(void);

/* Makes sure that the path can be written, leaving its contents alone. "-" is standard output, and
 * NULL is no output. False after a complaint. */
bool output_open(struct output *output, const char *path, enum output_mode mode);

/* Writes the file's whole contents, or appends to them. False after a complaint. */
bool output_write(struct output *output, const void *bytes, size_t length);

/* What is written, in this order. */
struct output_parts {
    const char *head; /* or NULL */
    const char *bytes;
    size_t length;
    int fd; /* the whole of this file, or -1 */
};

/* As output_write. */
bool output_write_parts(struct output *output, const struct output_parts *parts);

/* Makes an open file the output's contents, and removes it. False after a complaint. */
bool output_take_file(struct output *output, const char *path, int fd);

void output_close(struct output *output);

/* Whether two paths, either of which may be NULL, lead to one regular file, present or future. */
bool is_same_file(const char *a, const char *b);

/* Whether the path is "-" or another name for standard output. */
bool is_standard_output(const char *path);

/* Writes everything, unless a signal interrupts a write that is blocked. False with errno set. */
bool write_all(int fd, const void *bytes, size_t length);

/* Flushes stdout, for a command that sends nothing. Returns its exit status. */
int finish_printing(void);

#endif
