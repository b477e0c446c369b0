#include "support/test.h"

#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_SEED = 1,
    TIMEOUT_S = 60,
    OPEN_FOLDERS = 16
};

static struct test_entry *entries;
static struct test_entry **entries_end = &entries;
static uint64_t random_state;
static char run_folder[PATH_MAX / 2];
static char own_folder[PATH_MAX];

void test_register(struct test_entry *entry)
{
    *entries_end = entry;
    entries_end = &entry->next;
}

void test_assert_contains(const char *text, const char *part, const char *file, int line)
{
    ck_assert_msg(text && strstr(text, part), "%s:%d: \"%s\" is not in \"%.1000s\"", file, line,
                  part, text ? text : "(null)");
}

uint64_t test_seed(void)
{
    const char *text = getenv("TEST_SEED");
    return text ? strtoull(text, NULL, 10) : DEFAULT_SEED;
}

/* The high halves of two steps of a linear congruential generator; its low bits repeat soon. */
uint64_t test_random(void)
{
    uint64_t value = 0;
    for (int half = 0; half < 2; half++) {
        random_state = random_state * 6364136223846793005U + 1442695040888963407U;
        value = value << 32U | random_state >> 32U;
    }
    return value;
}

uint64_t test_random_below(uint64_t bound)
{
    return test_random() % bound;
}

const char *test_folder(void)
{
    if (!own_folder[0]) {
        (void)snprintf(own_folder, sizeof own_folder, "%s/XXXXXX", run_folder);
        ck_assert_ptr_nonnull(mkdtemp(own_folder));
    }
    return own_folder;
}

static void begin_test(void)
{
    random_state = test_seed();
    own_folder[0] = '\0';
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void add_suites(SRunner *runner)
{
    Suite *suite = NULL;
    const char *file = "";
    for (const struct test_entry *entry = entries; entry; entry = entry->next) {
        if (strcmp(file, entry->test.file) != 0) {
            file = entry->test.file;
            suite = suite_create(basename(file));
            srunner_add_suite(runner, suite);
        }
        TCase *test_case = tcase_create(entry->test.name);
        tcase_set_timeout(test_case, TIMEOUT_S);
        tcase_add_checked_fixture(test_case, begin_test, NULL);
        tcase_add_loop_test(test_case, &entry->test, 0, entry->rows);
        suite_add_tcase(suite, test_case);
    }
}

int main(void)
{
    const char *temporary = getenv("TMPDIR");
    (void)snprintf(run_folder, sizeof run_folder, "%s/steady-XXXXXX",
                   temporary ? temporary : "/tmp");
    if (!mkdtemp(run_folder)) {
        perror(run_folder);
        return EXIT_FAILURE;
    }
    SRunner *runner = srunner_create(NULL);
    add_suites(runner);
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    const int run = srunner_ntests_run(runner);
    srunner_free(runner);
    nftw(run_folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    if (failed > 0)
        printf("TEST_SEED=%" PRIu64 "\n", test_seed());
    return failed == 0 && run > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
