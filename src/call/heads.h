/* The status lines and headers of a reply and of the redirects that led to it, as -i shows them. */
#ifndef COMMAND_HEADS_H
#define COMMAND_HEADS_H

#include <steady/steady.h>

/* Starts as all zeros. */
struct heads {
    char **texts; /* of each hop, then of the reply */
    size_t count;
    size_t redirects;   /* before the latest head, which is texts[redirects] */
    int status;         /* of that head */
    bool asks_for_part; /* the request has a Range of its own */
    char *whole;        /* the 200 that a 206 goes on from */
    double attempt_started_s;
    double redirected_ms;
};

void heads_start_attempt(struct heads *heads);

/* False after a complaint. */
bool heads_add(struct heads *heads, const steady_head *head);

/* The result's status, but 200 for a body that was put together from a 200 and its rest. */
int heads_status(const struct heads *heads, const steady_result *result);

/* Those that belong to the result, or the latest if it is NULL, for the caller to free(). NULL
 * after a complaint. */
char *heads_text(const struct heads *heads, const steady_result *result);

size_t heads_length(const struct heads *heads);

/* From the attempt's start to the head of its last redirect. */
double heads_redirects_ms(const struct heads *heads);

void heads_free(struct heads *heads);

#endif
