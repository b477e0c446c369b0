#include "base/buffer.h"
#include "rest/rest.h"

#include <stdio.h>

#define NEXT(target) "Link: </first>; rel=first, <" target ">; rel=\"next\"\r\n"

/* Walks the pages, and asserts the bodies and the last message. Frees the client and request. */
static void walk(steady_client *client, steady_request *first, steady_cursor_fn *cursor,
                 const char *bodies, const char *words)
{
    steady_pager *pager = steady_pager_new(client, first, cursor, NULL);
    steady_request_free(first);
    struct sy_buffer seen = {0};
    char message[1000] = "";
    for (const steady_result *page = NULL; (page = steady_pager_next(pager));) {
        const bool succeeded = steady_result_outcome(page) == STEADY_SUCCEEDED;
        sy_buffer_append_text(&seen, succeeded ? steady_result_body(page, NULL) : "!");
        (void)snprintf(message, sizeof message, "%s", steady_result_message(page));
        ck_assert_uint_lt(seen.length, 20);
    }
    ck_assert_ptr_null(steady_pager_next(pager));
    ck_assert_str_eq(seen.bytes, bodies);
    assert_contains(message, words);
    sy_buffer_free(&seen);
    steady_pager_free(pager);
    steady_client_free(client);
}

TEST(links_are_followed_and_each_page_is_retried_on_its_own)
{
    struct server *server =
        SERVER({.status = 503}, {.headers = NEXT("?page=2"), .body = "a"}, {.status = 503},
               {.headers = NEXT("/v2/more"), .body = "b"}, {.status = 503}, {.body = "c"});
    steady_client *client =
        CLIENT("base-url", server_url(server, "/v1"), "max-attempts", "2", "bearer", "t");
    walk(client, new_get("/items?page=1"), NULL, "abc", "");
    ck_assert_str_eq(server_request(server, 3)->target, "/v1/items?page=2");
    ck_assert_str_eq(server_request(server, 5)->target, "/v2/more");
    ck_assert_pstr_eq(sent_header(server, 5, "Authorization"), "Bearer t");
    server_stop(server);
}

static const struct {
    struct step second;
    const char *bodies, *words;
} endings[] = {
    {{.status = 404, .headers = NEXT("/3")}, "a!", "404"},
    {{.headers = NEXT("/2#top"), .body = "b"}, "ab!", "itself"},
    {{.headers = NEXT("/1"), .body = "b"}, "ab!", "earlier page"},
    {{.headers = "Link: </3>; rel=\"next\"; results=\"false\"\r\n", .body = "b"},
     "ab",
     "succeeded"},
    {{.headers = "Link: /3; rel=\"next\"\r\n", .body = "b"}, "ab!", "Link header"},
    {{.headers = "Link: </3; rel=next\r\n", .body = "b"}, "ab!", "Link header"},
    {{.headers = "Link: </3> rel=next\r\n", .body = "b"}, "ab!", "Link header"},
    {{.headers = "Link: </1>; rel=prev </3>; rel=next\r\n", .body = "b"}, "ab!", "Link header"},
    {{.headers = "Link: /1; rel=prev\r\n", .body = "b"}, "ab", "succeeded"},
    {{.headers = "Link: </next>; title=\"\\\", <\", </1>;rel=prev\r\n", .body = "b"},
     "ab",
     "succeeded"},
    {{.headers = NEXT("file:///dev/null"), .body = "b"}, "ab!", "bad URL"},
};

TEST_EACH(a_walk_ends_with_a_failed_page_unless_nothing_is_left, endings)
{
    struct server *server = SERVER({.headers = NEXT("/2"), .body = "a"}, endings[row].second);
    walk(CLIENT(NULL), new_get(server_url(server, "/1")), NULL, endings[row].bodies,
         endings[row].words);
    ck_assert_uint_eq(server_request_count(server), 2);
    server_stop(server);
}

static const int detours[] = {200, 302};

TEST_EACH(a_link_never_takes_the_requests_headers_to_another_origin, detours)
{
    struct server *other = SERVER({.headers = NEXT("/2"), .body = "a"}, {.body = "b"});
    char headers[200];
    (void)snprintf(headers, sizeof headers, "Location: %s\r\n" NEXT("%s"), server_url(other, "/"),
                   server_url(other, "/"));
    struct server *home = SERVER({.status = detours[row], .headers = headers, .body = "a"});
    steady_request *request = new_get("/");
    steady_request_set_header(request, "X-Api-Key", "hush");
    walk(CLIENT("follow-redirects", "true", "base-url", server_url(home, "")), request, NULL, "a!",
         "leaves the origin");
    ck_assert_uint_eq(server_request_count(other), detours[row] == 302);
    server_stop(home);
    server_stop(other);
}

TEST(a_login_in_the_url_goes_with_every_page)
{
    char link[100] = "";
    struct server *server = SERVER({.headers = link, .body = "a"}, {.body = "b"});
    (void)snprintf(link, sizeof link, NEXT("%s"), server_url(server, "/2"));
    char url[100];
    (void)snprintf(url, sizeof url, "http://me:pw@%s", server_url(server, "/1") + sizeof "http:/");
    walk(CLIENT(NULL), new_get(url), NULL, "ab", "");
    ck_assert_pstr_eq(sent_header(server, 1, "Authorization"), "Basic bWU6cHc=");
    server_stop(server);
}

static bool start_after_body(const steady_result *page, steady_request *next, void *user)
{
    (void)user;
    steady_request_set_query(next, "after", steady_result_body(page, NULL));
    return steady_result_header(page, "X-More") != NULL;
}

static const bool keyed_by_header[] = {false, true};

TEST_EACH(a_cursor_asks_for_each_page_under_a_key_of_its_own, keyed_by_header)
{
    struct server *server = SERVER({.headers = "X-More: 1\r\n", .body = "a"},
                                   {.headers = "X-More: 1\r\n", .body = "&"}, {.body = "c"});
    steady_request *request = new_charge(server_url(server, "/search?limit=1"));
    if (keyed_by_header[row])
        steady_request_set_header(request, "idempotency-key", "first");
    else
        steady_request_set_idempotency_key(request, "first");
    walk(CLIENT(NULL), request, start_after_body, "a&c", "");
    ck_assert_str_eq(server_request(server, 2)->target, "/search?limit=1&after=%26");
    ck_assert_str_eq(server_request(server, 2)->body, CHARGE);
    for (size_t i = 1; i < 3; i++)
        ck_assert_str_ne(sent_header(server, i, "Idempotency-Key"),
                         sent_header(server, i - 1, "Idempotency-Key"));
    server_stop(server);
}

static bool follow_member(const steady_result *page, steady_request *next, void *user)
{
    (void)user;
    steady_error *error = NULL;
    char *cursor = steady_result_member(page, "0", &error);
    steady_request_set_header(next, "X-Cursor", cursor);
    const bool goes_on =
        error ? steady_cursor_fail(next, steady_error_message(error)) : cursor != NULL;
    steady_error_free(error);
    steady_free(cursor);
    return goes_on;
}

static const struct {
    const char *second, *third, *bodies, *words;
} cursor_walks[] = {
    {"[1,2]", "[null]", "[1][1,2][null]", "succeeded"},
    {"[2]", "[1]", "[1][2][1]!", "repeats an earlier page"},
    {"[2]", "<html>", "[1][2]<html>!", "not JSON"},
};

TEST_EACH(a_cursor_fails_in_a_circle_or_when_its_function_says_so, cursor_walks)
{
    struct server *server = SERVER({.body = "[1]"}, {.body = cursor_walks[row].second},
                                   {.body = cursor_walks[row].third});
    walk(CLIENT(NULL), new_get(server_url(server, "/")), follow_member, cursor_walks[row].bodies,
         cursor_walks[row].words);
    ck_assert_uint_eq(server_request_count(server), 3);
    server_stop(server);
}
