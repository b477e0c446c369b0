#include "base/text.h"
#include "group/file.h"
#include "group/support.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <steady/error.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define AT(field) offsetof(struct sy_file_layout, field)

static void write_at(size_t offset, const void *bytes, size_t length)
{
    const int fd = open(group_path(), O_WRONLY | O_CREAT, 0600);
    ck_assert_int_eq(pwrite(fd, bytes, length, (off_t)offset), (ssize_t)length);
    close(fd);
}

static struct sy_file_layout *map_file(void)
{
    const int fd = open(group_path(), O_RDWR);
    void *map =
        mmap(NULL, sizeof(struct sy_file_layout), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    ck_assert(map != MAP_FAILED);
    close(fd);
    return map;
}

static uLong fingerprint(void)
{
    static Bytef piece[1 << 16];
    const int fd = open(group_path(), O_RDONLY);
    uLong sum = 0;
    for (ssize_t length = 0; (length = read(fd, piece, sizeof piece)) > 0;)
        sum = crc32(sum, piece, (uInt)length);
    close(fd);
    return sum;
}

static void assert_not_opened(const char *path, bool create, const char *reason)
{
    steady_error *error = NULL;
    ck_assert_ptr_null(steady_group_open(path, create, &error));
    assert_contains(steady_error_message(error), path);
    assert_contains(steady_error_message(error), reason);
    steady_error_free(error);
}

static void assert_refused_and_untouched(const char *reason)
{
    const uLong before = fingerprint();
    assert_not_opened(group_path(), true, reason);
    ck_assert_uint_eq(fingerprint(), before);
}

static steady_group *used_group(void)
{
    steady_group *group = open_group();
    drain(group, ORIGIN, "", NOW);
    sy_group_lock_counters(group, &(struct sy_row_ref){0}, "shop", NOW)->hedges = 7;
    sy_group_unlock(group);
    return group;
}

static void assert_retries_left(int expected)
{
    steady_group *group = open_group();
    ck_assert_int_eq(drain(group, ORIGIN, "", NOW), expected);
    steady_group_free(group);
}

TEST(a_file_is_private_and_outlives_its_members)
{
    umask(0);
    steady_group_free(used_group());
    struct stat facts;
    ck_assert_int_eq(stat(group_path(), &facts), 0);
    ck_assert_uint_eq(facts.st_mode & 0777U, 0600);
    assert_retries_left(0);
}

TEST(a_file_is_made_only_when_asked)
{
    assert_not_opened(group_path(), false, "No such file");
    ck_assert_int_eq(access(group_path(), F_OK), -1);
    write_at(0, "", 0);
    assert_not_opened(group_path(), false, "empty");
    assert_retries_left(10);
}

TEST(what_is_no_regular_file_is_refused)
{
    assert_not_opened(test_folder(), true, "directory");
    assert_not_opened("", true, "needs a name");
    ck_assert_int_eq(mkfifo(group_path(), 0600), 0);
    assert_not_opened(group_path(), true, "not a regular file");
}

static const char *const foreign[] = {"\n", "libsteady", "{\"a\": 1}\n",
                                      "libsteady group notes, longer than any label\n"};

TEST_EACH(a_foreign_file_is_refused_and_untouched, foreign)
{
    write_at(0, foreign[row], strlen(foreign[row]));
    assert_refused_and_untouched("not a group");
}

static const off_t lengths[] = {16, 31, 32, 4096, sizeof(struct sy_file_layout) - 1};

TEST_EACH(a_truncated_file_is_refused_and_untouched, lengths)
{
    steady_group_free(used_group());
    ck_assert_int_eq(truncate(group_path(), lengths[row]), 0);
    assert_refused_and_untouched("truncated");
}

static const struct {
    size_t offset;
    const char *reason;
} flips[] = {
    {AT(label.version) + 1, "newer"},
    {AT(label.size), "damaged"},
    {AT(label.mutex_size), "another kind of machine"},
    {AT(boot.id), "damaged"},
    {AT(boot.id[39]), "damaged"},
    {AT(uses[SY_GUARDS].count), "damaged"},
    {AT(guard_tags), "damaged"},
    {AT(guards[0].head.name), "damaged"},
    {AT(guards[0].guard.budget.drawn), "damaged"},
    {AT(guards[1]) - 1, "damaged"},
    {AT(services[0].counters.hedges), "damaged"},
};

TEST_EACH(a_changed_bit_is_refused_and_untouched, flips)
{
    steady_group_free(used_group());
    ((unsigned char *)map_file())[flips[row].offset] ^= 2U;
    assert_refused_and_untouched(flips[row].reason);
}

TEST(damage_is_also_noticed_while_members_are_present)
{
    steady_group *group = used_group();
    map_file()->guards[0].guard.budget.drawn = 0;
    assert_refused_and_untouched("damaged");
    steady_group_free(group);
}

TEST(a_creation_that_was_cut_short_is_finished)
{
    steady_group_free(open_group());
    map_file()->label.is_built = false;
    ck_assert_int_eq(truncate(group_path(), sizeof(struct sy_file_label)), 0);
    assert_retries_left(10);
    assert_retries_left(0);
}

TEST(a_file_size_limit_is_an_error_and_no_signal)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, limit.rlim_max}), 0);
    assert_not_opened(group_path(), true, "too large");
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_retries_left(10);
}

TEST(a_lock_that_nobody_holds_is_reset)
{
    steady_group_free(open_group());
    memset(&map_file()->mutex, 0x11, sizeof(pthread_mutex_t));
    assert_retries_left(10);
}

/* Row 0 has another boot's id. Row 1 has none, but a clock that was further on. */
TEST_ROWS(a_reboot_starts_the_group_afresh_even_from_torn_pages, 2)
{
    steady_group *group = used_group();
    open_circuit(group);
    steady_group_free(group);
    struct sy_file_layout *file = map_file();
    file->boot = row == 0 ? (struct sy_boot){.id = "another", .seen_at_us = 1}
                          : (struct sy_boot){.seen_at_us = SY_NEVER};
    file->boot.checksum = sy_hash_text((uint64_t)file->boot.seen_at_us, file->boot.id);
    file->services[0].counters.hedges++;

    group = open_group();
    ck_assert_int_eq(admit(group, NOW), SY_ADMITTED);
    ck_assert_int_eq(drain(group, ORIGIN, "", NOW), 10);
    steady_group_free(group);
    assert_retries_left(0);
}

static void scramble(void *start, size_t length)
{
    static const unsigned char extremes[] = {0, 0xFF, 0x7F, 0x80};
    unsigned char *bytes = start;
    const uint64_t style = test_random_below(4);
    for (size_t i = 0; style > 0 && i < length; i++) {
        const uint64_t random = test_random();
        if (style == 1 || random % 16 == 0)
            bytes[i] = (unsigned char)(random >> 8U);
        else if (style == 2)
            bytes[i] = extremes[random % 4];
    }
}

TEST(no_content_crashes_a_member)
{
    steady_group *group = used_group();
    struct sy_file_layout *file = map_file();
    for (int round = 0; round < 300; round++) {
        scramble(&file->undo, sizeof file->undo);
        file->undo.table %= 3;
        file->undo.index %= round % 2 ? 3 : UINT32_MAX;
        file->undo.count %= 4;
        scramble(file->uses, sizeof file->uses);
        scramble(file->guard_tags, 4 * sizeof(sy_tag));
        scramble(&file->guards[0], 2 * sizeof file->guards[0]);
        scramble(&file->services[0], sizeof file->services[0]);
        admit(group, NOW);
        sy_group_lock_counters(group, &(struct sy_row_ref){0}, "shop", NOW)->hedges++;
        sy_group_unlock(group);

        file->uses[SY_GUARDS].count = file->uses[SY_SERVICES].count = 2; /* for speed */
        char *metrics = steady_group_metrics(group);
        json_t *status = steady_group_status(group);
        ck_assert(metrics && status);
        free(metrics);
        json_decref(status);
    }
    steady_group_free(group);
}
