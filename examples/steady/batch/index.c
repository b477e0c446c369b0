#include "index.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

struct index_slot {
    uint32_t hash;
    uint32_t ordinal; /* the number plus one, so that a zeroed slot is free */
};

static size_t home_of(const struct index *index, uint32_t hash)
{
    /* A checksum keeps the patterns of ids that count up; multiplying scatters them. */
    return (size_t)((uint64_t)(hash * UINT32_C(2654435769)) * index->capacity >> 32);
}

static bool grow(struct index *index)
{
    struct index grown = {.capacity = index->capacity ? 2 * index->capacity : 64,
                          .count = index->count};
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < index->capacity; i++) {
        if (index->slots[i].ordinal == 0)
            continue;
        size_t at = home_of(&grown, index->slots[i].hash);
        while (grown.slots[at].ordinal != 0)
            at = (at + 1) & (grown.capacity - 1);
        grown.slots[at] = index->slots[i];
    }
    free(index->slots);
    *index = grown;
    return true;
}

uint32_t index_add(struct index *index, const char *text, uint32_t number, index_match_fn *matches,
                   void *user)
{
    if (index->count >= index->capacity / 4 * 3 && !grow(index))
        return NO_NUMBER;
    const uint32_t hash = (uint32_t)crc32_z(0, (const Bytef *)text, strlen(text));
    size_t at = home_of(index, hash);
    for (; index->slots[at].ordinal != 0; at = (at + 1) & (index->capacity - 1)) {
        const struct index_slot slot = index->slots[at];
        if (slot.hash == hash && matches(slot.ordinal - 1, text, user))
            return slot.ordinal - 1;
    }
    index->slots[at] = (struct index_slot){hash, number + 1};
    index->count++;
    return number;
}

void index_free(struct index *index)
{
    free(index->slots);
    *index = (struct index){0};
}
