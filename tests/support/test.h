/* Declares Check tests. Each registers itself, each file is a suite, and main() is supplied.
 *
 *     TEST(an_empty_heap_has_no_top)
 *     {
 *         ck_assert_ptr_null(...);
 *     }
 *
 *     TEST_EACH(junk_is_refused, junk)      runs once for each element of the array
 *     {
 *         ck_assert(!parse(junk[row]));
 *     }
 *
 * Every test runs in a process of its own. CK_RUN_SUITE=file and CK_RUN_CASE=test choose tests,
 * CK_FORK=no suits a debugger, and TEST_SEED=n changes the random numbers. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <check.h>
#include <stdint.h>

struct test_entry {
    TTest test;
    int rows;
    struct test_entry *next;
};

#define TEST_ROWS(name, count)                                                             \
    static void name(int row);                                                             \
    __attribute__((constructor)) static void register_##name(void)                         \
    {                                                                                      \
        static struct test_entry entry = {{#name, name, __FILE__, __LINE__}, count, NULL}; \
        test_register(&entry);                                                             \
    }                                                                                      \
    static void name(int row __attribute__((unused)))

#define TEST(name) TEST_ROWS(name, 1)
#define TEST_EACH(name, table) TEST_ROWS(name, (int)(sizeof(table) / sizeof *(table)))

/* Asserts that the text contains the part. */
#define assert_contains(text, part) test_assert_contains(text, part, __FILE__, __LINE__)

/* For the macros above. */
void test_register(struct test_entry *entry);
void test_assert_contains(const char *text, const char *part, const char *file, int line);

/* The run's seed: TEST_SEED, or a fixed one. A failing run prints it. */
uint64_t test_seed(void);

/* The next number of a sequence that starts from the seed in every test. For one thread. */
uint64_t test_random(void);

/* A random number from 0 to bound - 1. */
uint64_t test_random_below(uint64_t bound);

/* A folder for this test alone, removed with its contents when the run ends. */
const char *test_folder(void);

#endif
