#include "base/headers.h"
#include "support/test.h"

TEST(a_name_of_any_length_is_found_in_any_letter_case)
{
    steady_headers first = {0};
    steady_headers headers = {0};
    ck_assert(sy_headers_add(&first, "a", "1") && sy_headers_add(&first, "X-b", "2"));
    ck_assert(sy_headers_add_all(&headers, &first) && sy_headers_add(&headers, "ETAG", "3"));
    ck_assert(sy_headers_extend(&headers, "4", 1));
    ck_assert_pstr_eq(steady_headers_get(&headers, "A"), "1");
    ck_assert_pstr_eq(steady_headers_get(&headers, "x-B"), "2");
    ck_assert_pstr_eq(steady_headers_get(&headers, "etag"), "34");
    ck_assert_pstr_eq(steady_headers_get(&headers, "X-c"), NULL);
    ck_assert_pstr_eq(steady_headers_get(&headers, ""), NULL);
    sy_headers_free(&first);
    sy_headers_free(&headers);
}
