#include "base/spares.h"
#include "support/test.h"

#include <string.h>

static const char *keep_one(struct sy_spares *spares, size_t size)
{
    struct sy_buffer used = {0};
    sy_buffer_reserve(&used, size);
    sy_buffer_append_text(&used, "an earlier reply");
    const char *bytes = used.bytes;
    sy_spares_keep(spares, &used);
    bytes = used.bytes ? NULL : bytes;
    sy_buffer_free(&used);
    return bytes;
}

TEST(a_spare_takes_over_the_contents_and_shows_none_of_its_own)
{
    struct sy_spares spares = {0};
    const char *bytes = keep_one(&spares, 100000);
    struct sy_buffer body = {0};
    sy_buffer_append_text(&body, "an");
    ck_assert(sy_spares_reserve(&spares, &body, 90000));
    ck_assert_ptr_eq(body.bytes, bytes);
    ck_assert_str_eq(body.bytes, "an");
    ck_assert_uint_eq(body.length, 2);
    ck_assert_uint_eq(spares.bytes, 0);
    sy_buffer_free(&body);
}

TEST(spares_stay_within_their_limits_and_fit_what_takes_them)
{
    struct sy_spares spares = {0};
    ck_assert_ptr_null(keep_one(&spares, 1000));
    for (int step = 0; step < 3000; step++) {
        const size_t size = 1 + test_random_below(UINT64_C(1000) << test_random_below(11));
        struct sy_buffer body = {0};
        if (test_random_below(3) > 0) {
            keep_one(&spares, size);
        } else {
            ck_assert(sy_spares_reserve(&spares, &body, size));
            ck_assert(body.capacity > size && body.capacity / 8 <= size && !*body.bytes);
        }
        sy_buffer_free(&body);
        size_t bytes = 0;
        for (size_t i = 0; i < spares.count; i++)
            bytes += spares.each[i].capacity;
        ck_assert(bytes == spares.bytes && bytes <= SY_MOST_SPARE_BYTES &&
                  spares.count <= SY_MOST_SPARES);
    }
    sy_spares_free(&spares);
}
