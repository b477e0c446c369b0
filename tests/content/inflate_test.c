#include "content/inflate.h"

#include "base/headers.h"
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

static bool feed(struct sy_inflater *inflater, const char *bytes, size_t length,
                 struct sy_buffer *plain, steady_error **error)
{
    struct sy_bytes input = {bytes, bytes + length};
    struct sy_bytes piece;
    while (sy_inflater_next(inflater, &input, &piece, error)) {
        if (piece.at == piece.end)
            return true;
        sy_buffer_append(plain, piece.at, (size_t)(piece.end - piece.at));
    }
    return false;
}

/* A semicolon starts another header line. */
static bool start(const char *encoding, bool is_optional, struct sy_inflater **inflater,
                  steady_error **error)
{
    steady_headers headers = {0};
    for (const char *at = encoding; *at; at += *at == ';') {
        sy_headers_add_bytes(&headers, "content-encoding", 16, at, strcspn(at, ";"));
        at += strcspn(at, ";");
    }
    const bool is_started = sy_inflater_new(&headers, is_optional, inflater, error);
    ck_assert(sy_is_encoded(&headers) == (!is_started || *inflater));
    sy_headers_free(&headers);
    return is_started;
}

/* Feeds the bytes in random pieces. */
static enum verdict decode(const char *encoding, const char *bytes, size_t length,
                           struct sy_buffer *plain)
{
    struct sy_inflater *inflater = NULL;
    steady_error *error = NULL;
    ck_assert(start(encoding, false, &inflater, NULL));
    sy_buffer_truncate(plain, 0);
    for (size_t done = 0, piece = 0; done < length; done += piece) {
        piece = 1 + test_random_below(test_random_below(2) ? length - done : 1);
        if (!feed(inflater, bytes + done, piece, plain, &error))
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
    ck_assert(start("Identity", false, &inflater, &error) && !inflater);
    ck_assert(start("none, ;identity", false, &inflater, &error) && !inflater);
    ck_assert(!start("gzip;br", false, &inflater, &error) && !inflater);
    assert_contains(steady_error_message(error), "\"br\"");
    steady_error_free(error);
}

static void pack_again(struct sy_buffer *text, enum packing packing)
{
    struct sy_buffer packed = {0};
    pack_stream(&packed, packing, text->bytes, text->length);
    sy_buffer_free(text);
    *text = packed;
}

static const char *const stacks[] = {"deflate, gzip,gzip", "deflate;gzip;gzip",
                                     "identity,deflate;none;gzip, x-gzip"};

TEST_EACH(stacked_codings_are_all_undone, stacks)
{
    struct sy_buffer packed = {0};
    struct sy_buffer plain = {0};
    sy_buffer_printf(&packed, "%0200000d", 7);
    pack_again(&packed, PACK_ZLIB);
    pack_again(&packed, PACK_GZIP);
    pack_again(&packed, PACK_GZIP);
    ck_assert_int_eq(decode(stacks[row], packed.bytes, packed.length, &plain), WHOLE);
    ck_assert_uint_eq(plain.length, 200000);
    ck_assert_str_eq(plain.bytes + 199998, "07");
    sy_buffer_free(&packed);
    sy_buffer_free(&plain);
}

TEST(an_inner_coding_that_is_cut_or_mostly_padding_is_noticed)
{
    struct sy_buffer packed = {0};
    struct sy_buffer plain = {0};
    pack_stream(&packed, PACK_GZIP, "text", 4);
    packed.length--;
    pack_again(&packed, PACK_GZIP);
    ck_assert_int_eq(decode("gzip,gzip", packed.bytes, packed.length, &plain), CUT);

    sy_buffer_truncate(&packed, 0);
    sy_buffer_truncate(&plain, 0);
    pack_stream(&plain, PACK_GZIP, "", 0);
    for (int i = 0; i < 100000; i++)
        sy_buffer_append(&packed, plain.bytes, plain.length);
    pack_again(&packed, PACK_GZIP);
    ck_assert_int_eq(decode("gzip,gzip", packed.bytes, packed.length, &plain), CORRUPT);
    sy_buffer_free(&packed);
    sy_buffer_free(&plain);
}

static const char *const undecodable[] = {"gzip", "br", "br,gzip", "gzip,gzip,gzip,gzip"};

TEST_EACH(an_optional_body_that_cannot_be_decoded_is_dropped, undecodable)
{
    struct sy_inflater *inflater = NULL;
    struct sy_buffer plain = {0};
    ck_assert(start(undecodable[row], true, &inflater, NULL));
    for (int i = 0; i < 2; i++)
        ck_assert(feed(inflater, "<html>", 6, &plain, NULL));
    ck_assert(!sy_inflater_is_complete(inflater));
    ck_assert_uint_eq(plain.length, 0);
    sy_inflater_free(inflater);
}
