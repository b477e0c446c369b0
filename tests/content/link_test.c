#include "content/link.h"

#include "base/headers.h"
#include "support/test.h"

#include <string.h>

static const struct {
    const char *value, *next;
} links[] = {
    {"</2>; rel=next", "/2"},
    {"</2>; rel='next'", "/2"},
    {"</1>; rel=\"prev\", </2>; rel=\"next\"", "/2"},
    {"</a,b;c>;REL = \"last NEXT\"", "/a,b;c"},
    {"</1>; title=\"x\\\", </no>; rel=next\"; rel=prev, </2>; hidden; rel=next ", "/2"},
    {"</1>; rel=prev; rel=next", NULL},
    {"</1>; rel=\"next-archive\", </2>; norel=next", NULL},
    {"</1>, rel=next", NULL},
    {"</1; rel=next", NULL},
    {"</1>; rel=\"", NULL},
};

TEST_EACH(the_next_link_is_found_among_others, links)
{
    steady_headers headers = {0};
    sy_headers_add(&headers, "Link", "</style>; rel=preload");
    sy_headers_add(&headers, "link", links[row].value);
    size_t length = 0;
    const char *next = sy_web_link_find(&headers, "next", &length);
    char text[20] = "";
    ck_assert_pstr_eq(next ? memcpy(text, next, length) : NULL, links[row].next);
    sy_headers_free(&headers);
}

TEST(a_link_found_in_any_jumble_lies_between_its_brackets)
{
    static const char *const pieces[] = {"<", ">", ";", ",", "\"", "\\", " ", "=", ";rel=", "next"};
    for (int round = 0; round < 5000; round++) {
        struct sy_buffer value = {0};
        for (uint64_t count = test_random_below(12); count > 0; count--)
            sy_buffer_append_text(&value, pieces[test_random_below(SY_COUNT(pieces))]);
        steady_headers headers = {0};
        sy_headers_add(&headers, "Link", sy_buffer_text(&value));
        size_t length = 0;
        const char *next = sy_web_link_find(&headers, "next", &length);
        ck_assert(!next || (next[-1] == '<' && next[length] == '>'));
        sy_headers_free(&headers);
        sy_buffer_free(&value);
    }
}
