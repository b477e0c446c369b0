#include "content/inflate.h"

#include "support/disk.h"
#include "support/pack.h"
#include "support/test.h"

#include <stdlib.h>
#include <steady/error.h>
#include <string.h>

enum verdict {
    WHOLE,
    CUT,
    CORRUPT
};

static const struct {
    const char *encoding;
    enum packing packing;
} formats[] = {
    {"gzip", PACK_GZIP}, {"X-GZip", PACK_GZIP}, {"deflate", PACK_ZLIB}, {"deflate", PACK_RAW}};

/* Feeds the bytes in random pieces. */
static enum verdict decode(const char *encoding, const char *bytes, size_t length,
                           struct sy_buffer *plain)
{
    struct sy_inflater *inflater = NULL;
    steady_error *error = NULL;
    ck_assert(sy_inflater_new(encoding, &inflater, NULL));
    sy_buffer_truncate(plain, 0);
    for (size_t done = 0, piece = 0; done < length; done += piece) {
        piece = 1 + test_random_below(test_random_below(2) ? length - done : 1);
        if (!sy_inflater_feed(inflater, bytes + done, piece, write_to_buffer, plain, &error))
            break;
    }
    enum verdict verdict = sy_inflater_is_complete(inflater) ? WHOLE : CUT;
    if (steady_error_fault(error) == STEADY_FAULT_MALFORMED)
        verdict = CORRUPT;
    steady_error_free(error);
    sy_inflater_free(inflater);
    return verdict;
}

TEST_EACH(a_stream_decodes_however_it_is_split, formats)
{
    static const size_t lengths[] = {0, 1, 5000, 65535, 65536, 65537, 131072, 300000};
    for (size_t i = 0; i < SY_COUNT(lengths); i++) {
        char *text = random_bytes(lengths[i]);
        memset(text + lengths[i] / 100, 'a', lengths[i] - lengths[i] / 100);
        struct sy_buffer packed = {0};
        struct sy_buffer plain = {0};
        pack_stream(&packed, formats[row].packing, text, lengths[i]);
        ck_assert_int_eq(decode(formats[row].encoding, packed.bytes, packed.length, &plain), WHOLE);
        ck_assert_uint_eq(plain.length, lengths[i]);
        ck_assert(memcmp(sy_buffer_text(&plain), text, lengths[i]) == 0);
        sy_buffer_free(&packed);
        sy_buffer_free(&plain);
        free(text);
    }
}

TEST_EACH(a_stream_cut_anywhere_is_incomplete_and_junk_after_it_is_corrupt, formats)
{
    struct sy_buffer packed = {0};
    struct sy_buffer plain = {0};
    pack_stream(&packed, formats[row].packing, "to be or not to be", 18);
    for (size_t length = 1; length < packed.length; length++)
        ck_assert_int_eq(decode(formats[row].encoding, packed.bytes, length, &plain), CUT);
    sy_buffer_append_text(&packed, "junk");
    ck_assert_int_eq(decode(formats[row].encoding, packed.bytes, packed.length, &plain), CORRUPT);
    sy_buffer_free(&packed);
    sy_buffer_free(&plain);
}

TEST(every_gzip_member_is_decoded_and_checked)
{
    struct sy_buffer packed = {0};
    struct sy_buffer plain = {0};
    pack_stream(&packed, PACK_GZIP, "one ", 4);
    pack_stream(&packed, PACK_GZIP, "", 0);
    pack_stream(&packed, PACK_GZIP, "two", 3);
    ck_assert_int_eq(decode("gzip", packed.bytes, packed.length, &plain), WHOLE);
    ck_assert_str_eq(plain.bytes, "one two");
    ck_assert_int_eq(decode("gzip", packed.bytes, packed.length - 1, &plain), CUT);
    packed.bytes[packed.length - 6]++;
    ck_assert_int_eq(decode("gzip", packed.bytes, packed.length, &plain), CORRUPT);
    sy_buffer_free(&packed);
    sy_buffer_free(&plain);
}

TEST(identity_needs_no_inflater_and_other_encodings_are_named)
{
    struct sy_inflater *inflater = NULL;
    steady_error *error = NULL;
    ck_assert(sy_inflater_new("Identity", &inflater, &error) && !inflater);
    ck_assert(!sy_inflater_new("br", &inflater, &error));
    assert_contains(steady_error_message(error), "\"br\"");
    steady_error_free(error);
}
