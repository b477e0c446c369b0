/* Where the single call's reply goes: standard output, -o and -D. */
#ifndef COMMAND_REPLY_H
#define COMMAND_REPLY_H

#include "../flags.h"
#include "../output.h"

struct reply {
    const char *path;    /* of -o, or NULL */
    bool shows_head;     /* -i or -I */
    bool hides_failure;  /* -f */
    bool saves_failure;  /* --fail-with-body */
    bool takes_redirect; /* -I without -L */
    bool ends_line;      /* so that pages do not run together */
    struct output body;  /* -o, unless the library writes the file */
    struct output head;  /* -D */
};

/* Checks the files, and has the request stream its reply if -o allows. False after a complaint.
 * Close it either way. */
bool reply_open(struct reply *reply, const struct arguments *arguments, steady_request *request);

/* Whether the call gave what was asked for: a success, or to -I a redirect. */
bool reply_is_answer(const struct reply *reply, const steady_result *result);

/* Writes out what did not stream. False after a complaint. */
bool reply_deliver(struct reply *reply, const steady_result *result);

void reply_close(struct reply *reply);

#endif
