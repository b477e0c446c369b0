#include "journal/digest.h"

#include <string.h>

/* Compiled in, since one more shared library would slow the start of every program. */
#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

struct sy_digest sy_digest_of(const void *bytes, size_t length)
{
    XXH128_canonical_t portable;
    XXH128_canonicalFromHash(&portable, XXH3_128bits(bytes, length));
    struct sy_digest digest;
    memcpy(digest.bytes, portable.digest, sizeof digest.bytes);
    return digest;
}

uint64_t sy_checksum(uint64_t so_far, const void *bytes, size_t length)
{
    return XXH3_64bits_withSeed(bytes, length, so_far);
}
