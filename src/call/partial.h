/* -C -: the part of a download that has arrived, kept beside its file from one run to the next.
 * FILE.steady-part has the bytes, and FILE.steady-version says what they are a part of. */
#ifndef COMMAND_PARTIAL_H
#define COMMAND_PARTIAL_H

#include "../flags.h"
#include "../output.h"

enum {
    VERSION_SIZE = 1024
};

/* Starts as all zeros. */
struct partial {
    bool is_open;
    int fd;
    const char *path;
    const char *version_path;
    int64_t length;
    int64_t kept_bytes;         /* from earlier runs */
    bool is_resumable;          /* the version is in its file */
    char version[VERSION_SIZE]; /* of the latest head */
};

/* Each is false after a complaint. */

/* Has the request go on from what an earlier run left for this file. */
bool partial_open(struct partial *partial, struct arguments *arguments, const char *path,
                  steady_request *request);

void partial_note_head(struct partial *partial, const steady_head *head);
bool partial_append(struct partial *partial, const void *bytes, size_t length);
bool partial_discard(struct partial *partial);

/* Makes the bytes the output's contents. */
bool partial_finish(struct partial *partial, struct output *output);

/* Leaves the two files only if a later run could go on from them. */
void partial_close(struct partial *partial);

#endif
