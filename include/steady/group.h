/* Groups: the budget, breaker, throttle and metrics that clients share. Thread-safe. */
#ifndef STEADY_GROUP_H
#define STEADY_GROUP_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* A new group for the clients of this process. NULL without memory. */
steady_group *steady_group_new(void);

/* Opens a group that processes share through a file, as the "group" option does. With create, a
 * missing file is made, private to its owner. NULL on failure, with *error set if error is not
 * NULL; a file that is not a group is left untouched. */
steady_group *steady_group_open(const char *path, bool create, steady_error **error);

/* Gives up the group. It lives on while options or clients use it. */
void steady_group_free(steady_group *group);

/* Makes clients join this group instead of making their own. NULL means their own, so check
 * what steady_group_open returned. */
void steady_options_set_group(steady_options *options, steady_group *group);

/* The client's group, lent for the client's life. */
steady_group *steady_client_group(const steady_client *client);

/* The group's metrics as Prometheus text, for the caller to free(). NULL without memory. */
char *steady_group_metrics(steady_group *group);

/* The state of each origin, as a new jansson object. NULL without memory. */
struct json_t *steady_group_status(steady_group *group);

STEADY_END_DECLS

#endif
