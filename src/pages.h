/* --paginate and its kin: which request, if any, comes after a page. */
#ifndef COMMAND_PAGES_H
#define COMMAND_PAGES_H

#include "flags.h"

struct pages {
    bool is_wanted;
    int64_t count; /* of those that succeeded */
    int64_t max_count;
    char *parameter;         /* that takes the cursor; NULL to follow links */
    const char *cursor_path; /* NULL if the links are in headers */
    const char *while_path;
    bool is_silent;
    bool has_failed; /* and said why: there may be pages that were not fetched */
};

/* False after a complaint. Close it either way. */
bool pages_open(struct pages *pages, const struct arguments *arguments);

/* Starts the walk. NULL after a complaint. */
steady_pager *pages_start(struct pages *pages, steady_client *client, const steady_request *first);

void pages_close(struct pages *pages);

#endif
