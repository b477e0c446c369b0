/* Pagination. Each page is a call of its own, with its own retries and deadline. */
#ifndef STEADY_PAGER_H
#define STEADY_PAGER_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* Looks at a page and edits next, a copy of that page's request, to ask for the one after it.
 * False if this page is the last. */
typedef bool steady_cursor_fn(const steady_result *page, steady_request *next, void *user);

/* For a cursor function that cannot tell what follows, as when a page is not JSON. The walk then
 * ends with a failed page that has this message. Always false, for the function to return. */
bool steady_cursor_fail(steady_request *next, const char *message);

/* For a cursor function whose page names the next by a URL, which may be relative. Has next ask for
 * it, under the rules for Link: rel=next. Always true, for the function to return. */
bool steady_cursor_follow(steady_request *next, const steady_result *page, const char *link);

/* The request for the page after a successful one, or NULL after the last: for asynchronous use.
 * With a NULL cursor it follows Link: rel=next. A link that leaves the origin or points at the page
 * itself, steady_cursor_fail or a lack of memory gives a request whose sending reports that error.
 */
steady_request *steady_request_next_page(const steady_request *request, const steady_result *page,
                                         steady_cursor_fn *cursor, void *user);

/* A new blocking walk over pages, from this request on. A link to an earlier page, or the same
 * cursor with the same page, ends it with a failed page. NULL without memory. */
steady_pager *steady_pager_new(steady_client *client, const steady_request *first,
                               steady_cursor_fn *cursor, void *user);

/* Fetches the next page, lent until the following call. NULL after the last page, and after a
 * result that did not succeed. A NULL pager is not allowed. */
const steady_result *steady_pager_next(steady_pager *pager);

/* Frees a pager. */
void steady_pager_free(steady_pager *pager);

STEADY_END_DECLS

#endif
