#include "base/error.h"
#include "base/map.h"
#include "base/text.h"
#include "content/link.h"
#include "message/request.h"
#include "message/result.h"
#include "transport/url.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <steady/client.h>
#include <steady/pager.h>
#include <string.h>

struct steady_pager {
    steady_client *client;
    steady_cursor_fn *cursor;
    void *user;
    steady_request *request; /* of the latest page; NULL after the last */
    steady_result *page;
    struct sy_map visited; /* the URLs of linked pages, or else digests of each step */
};

/* Under the previous page's key, a server that dedupes would send that page again. */
static void forget_key(steady_request *next, const char *key)
{
    struct sy_request *contents = key ? sy_request_edit(next) : NULL;
    struct sy_extras *extras = contents ? sy_request_edit_extras(next) : NULL;
    if (!extras)
        return;
    free(extras->key);
    extras->key = NULL;
    extras->key_is_restored = extras->is_replay = false;
    sy_request_set_may_be_applied(next, false);
    steady_headers kept = {0};
    const char *name = NULL;
    const char *value = NULL;
    for (size_t cursor = 0; steady_headers_next(&contents->headers, &cursor, &name, &value);)
        if (strcmp(value, key) != 0)
            sy_headers_add(&kept, name, value);
    if (kept.packed.failed)
        sy_fail_no_memory(sy_request_error_slot(next));
    sy_headers_free(&contents->headers);
    contents->headers = kept;
}

static void set_link(steady_request *next, struct sy_url *link)
{
    struct sy_extras *extras = sy_request_edit_extras(next);
    if (!extras)
        return;
    sy_url_release(extras->link);
    extras->link = sy_url_retain(link);
}

static bool is_linked(steady_request *next)
{
    const struct sy_request *contents = sy_request_edit(next);
    return contents && contents->extras->link;
}

/* The request's headers and credentials go wherever its URL points, so a link may not leave the
 * origin that was asked, even if a redirect did. */
static void follow(steady_request *next, const steady_result *page, const char *link, size_t length)
{
    steady_error **error = sy_request_error_slot(next);
    const struct sy_url *base = page->url;
    if (!base) {
        sy_fail(error, STEADY_FAULT_INVALID, "the page has no URL that a link could start from");
        return;
    }
    char *reference = strndup(link, length);
    struct sy_url *url = reference ? sy_url_parse(reference, base, error) : NULL;
    if (!url)
        sy_fail_no_memory(error);
    else if (page->has_left_origin || strcmp(url->origin, base->origin) != 0)
        sy_fail(error, STEADY_FAULT_INVALID, "the link to the next page leaves the origin, for %s",
                url->origin);
    else if (strcmp(url->target, base->target) == 0)
        sy_fail(error, STEADY_FAULT_INVALID, "the link to the next page points at the page itself");
    else
        steady_request_set_url(next, url->text);
    set_link(next, url);
    sy_url_release(url);
    free(reference);
}

bool steady_cursor_follow(steady_request *next, const steady_result *page, const char *link)
{
    if (sy_request_require(next, link, "the link to the next page"))
        follow(next, page, link, strlen(link));
    return true;
}

/* A setter's INVALID error is harmless after the last page. steady_cursor_fail leaves one of these.
 */
static bool has_cursor_failed(steady_request *next)
{
    steady_error **error = sy_request_error_slot(next);
    const steady_fault fault = error ? steady_error_fault(*error) : STEADY_FAULT_NONE;
    return fault == STEADY_FAULT_MALFORMED || fault == STEADY_FAULT_NO_MEMORY;
}

bool steady_cursor_fail(steady_request *next, const char *message)
{
    steady_error **error = sy_request_error_slot(next);
    steady_error *earlier = error ? *error : NULL;
    sy_error_reset(error);
    sy_fail(error, STEADY_FAULT_MALFORMED, "cannot tell which page is next: %s",
            message ? message : "no reason was given");
    steady_error_free(earlier);
    return false;
}

steady_request *steady_request_next_page(const steady_request *request, const steady_result *page,
                                         steady_cursor_fn *cursor, void *user)
{
    if (!page || steady_result_outcome(page) != STEADY_SUCCEEDED)
        return NULL;
    size_t length = 0;
    const char *link =
        cursor ? NULL : sy_web_link_find(steady_result_headers(page), "next", &length);
    if (!cursor && !link && !sy_web_link_may_be_lost(steady_result_headers(page), "next"))
        return NULL;
    steady_request *next = steady_request_copy(request);
    if (!next)
        return sy_request_no_memory();
    forget_key(next, steady_result_idempotency_key(page));
    if (is_linked(next))
        set_link(next, NULL);
    if (link) {
        follow(next, page, link, length);
    } else if (!cursor) {
        steady_cursor_fail(next, "the Link header is not of the form <URL>; rel=next");
    } else if (!cursor(page, next, user) && !has_cursor_failed(next)) {
        steady_request_free(next);
        return NULL;
    }
    return next;
}

steady_pager *steady_pager_new(steady_client *client, const steady_request *first,
                               steady_cursor_fn *cursor, void *user)
{
    steady_pager *pager = malloc(sizeof *pager);
    if (!pager)
        return NULL;
    *pager = (steady_pager){client, cursor, user, steady_request_copy(first), NULL, {0}};
    if (pager->request)
        return pager;
    steady_pager_free(pager);
    return NULL;
}

static void note_visit(steady_pager *pager, const char *name)
{
    if (!sy_map_add(&pager->visited, sizeof(struct sy_map_node), name, ""))
        sy_fail_no_memory(sy_request_error_slot(pager->request));
}

/* Links that lead in a circle would deliver the same pages for ever. */
static void refuse_link_circle(steady_pager *pager)
{
    note_visit(pager, steady_result_url(pager->page));
    if (sy_map_find(&pager->visited, steady_request_url(pager->request), ""))
        sy_fail(sy_request_error_slot(pager->request), STEADY_FAULT_INVALID,
                "the link to the next page leads back to an earlier page");
}

/* A scroll keeps one cursor while its pages change, so only the two together make a circle. The
 * cursor may be anywhere in the next request. */
static void refuse_cursor_circle(steady_pager *pager)
{
    size_t length = 0;
    const char *bytes = steady_result_body(pager->page, &length);
    uint64_t digest = sy_hash_bytes(0, bytes, length);
    bytes = steady_request_body(pager->request, &length);
    digest = sy_hash_bytes(digest, bytes, bytes ? length : 0);
    const struct sy_buffer *headers = &steady_request_headers(pager->request)->packed;
    digest = sy_hash_bytes(digest, headers->bytes, headers->length);
    char name[17];
    (void)snprintf(name, sizeof name, "%" PRIx64,
                   sy_hash_text(digest, steady_request_url(pager->request)));
    if (sy_map_find(&pager->visited, name, ""))
        steady_cursor_fail(pager->request, "this one repeats an earlier page and its cursor");
    note_visit(pager, name);
}

const steady_result *steady_pager_next(steady_pager *pager)
{
    if (pager->page) {
        steady_request *next =
            steady_request_next_page(pager->request, pager->page, pager->cursor, pager->user);
        steady_request_free(pager->request);
        pager->request = next;
        if (next && !steady_request_error(next))
            (is_linked(next) ? refuse_link_circle : refuse_cursor_circle)(pager);
        steady_result_free(pager->page);
    }
    pager->page = pager->request ? steady_client_send(pager->client, pager->request) : NULL;
    return pager->page;
}

void steady_pager_free(steady_pager *pager)
{
    if (!pager)
        return;
    steady_request_free(pager->request);
    steady_result_free(pager->page);
    sy_map_free(&pager->visited);
    free(pager);
}
