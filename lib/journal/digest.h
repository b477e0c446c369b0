/* XXH3, whose values are the same on every machine. They are part of the stored format. */
#ifndef SY_JOURNAL_DIGEST_H
#define SY_JOURNAL_DIGEST_H

#include "base/common.h"

struct sy_digest {
    unsigned char bytes[16];
};

struct sy_digest sy_digest_of(const void *bytes, size_t length);

/* Adds bytes to a checksum, which starts at 0. */
uint64_t sy_checksum(uint64_t so_far, const void *bytes, size_t length);

#endif
