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

/* The text's slot, or the free one where it belongs, which is then given the hash. */
static struct index_slot *seek(const struct index *index, const char *text, index_match_fn *matches,
                               void *user)
{
    const uint32_t hash = (uint32_t)crc32_z(0, (const Bytef *)text, strlen(text));
    for (size_t at = home_of(index, hash);; at = (at + 1) & (index->capacity - 1)) {
        struct index_slot *slot = &index->slots[at];
        if (slot->ordinal == 0)
            slot->hash = hash;
        if (slot->ordinal == 0 || (slot->hash == hash && matches(slot->ordinal - 1, text, user)))
            return slot;
    }
}

uint32_t index_find(const struct index *index, const char *text, index_match_fn *matches,
                    void *user)
{
    const uint32_t ordinal = index->count > 0 ? seek(index, text, matches, user)->ordinal : 0;
    return ordinal > 0 ? ordinal - 1 : NO_NUMBER;
}

uint32_t index_add(struct index *index, const char *text, uint32_t number, index_match_fn *matches,
                   void *user)
{
    if (index->count >= index->capacity / 4 * 3 && !grow(index))
        return NO_NUMBER;
    struct index_slot *slot = seek(index, text, matches, user);
    if (slot->ordinal == 0) {
        slot->ordinal = number + 1;
        index->count++;
    }
    return slot->ordinal - 1;
}

void index_free(struct index *index)
{
    free(index->slots);
    *index = (struct index){0};
}
