/* Finds a number, such as a row's, by a text that is kept elsewhere. Holding only hashes is what
 * lets the ids of millions of rows fit in memory. */
#ifndef BATCH_INDEX_H
#define BATCH_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_NUMBER UINT32_MAX

/* Zeroed, it is empty. */
struct index {
    struct index_slot *slots;
    size_t capacity;
    size_t count;
};

/* Whether text is the one that number was added under. */
typedef bool index_match_fn(uint32_t number, const char *text, void *user);

/* The number that text was added under, or NO_NUMBER. */
uint32_t index_find(const struct index *index, const char *text, index_match_fn *matches,
                    void *user);

/* The number that text was first added under, which is the given one if the text is new. NO_NUMBER
 * without memory. */
uint32_t index_add(struct index *index, const char *text, uint32_t number, index_match_fn *matches,
                   void *user);

void index_free(struct index *index);

#endif
