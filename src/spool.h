/* Collects a body, to send it more than once or to print it whole: in memory, then in a nameless
 * file. */
#ifndef COMMAND_SPOOL_H
#define COMMAND_SPOOL_H

#include <stdbool.h>
#include <stddef.h>

enum {
    SPOOL_MEMORY_BYTES = 1024 * 1024
};

/* Starts as all zeros. */
struct spool {
    char *bytes; /* followed by a NUL; NULL while empty, and once it is in the file */
    size_t length;
    bool is_in_file;
    int fd;
    bool falls_back_on_memory; /* without a folder to write in, the file is made in memory */
};

/* What is done to bytes on their way in. */
enum spool_filter {
    AS_IS,
    AS_TEXT,     /* a file loses its byte order mark */
    AS_ONE_LINE, /* and its line breaks too */
    AS_URL_ENCODED
};

/* Each is false after a complaint. */
bool spool_add(struct spool *spool, const char *bytes, size_t length, enum spool_filter filter);
bool spool_add_file(struct spool *spool, const char *path, enum spool_filter filter);

/* Makes an empty spool hold a file, to which nothing may be added. A large one is not copied. */
bool spool_from_file(struct spool *spool, const char *path);

/* The bytes, or NULL after a complaint about what if they outgrew memory. */
const char *spool_in_memory(const struct spool *spool, const char *what);

void spool_free(struct spool *spool);

#endif
