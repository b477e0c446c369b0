#include "support/disk.h"

#include "support/test.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

void disk_enter(void)
{
    ck_assert_int_eq(chdir(test_folder()), 0);
}

const char *disk_write(const char *name, const void *bytes, size_t length)
{
    disk_enter();
    FILE *file = fopen(name, "we");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(bytes, 1, length, file), length);
    ck_assert_int_eq(fclose(file), 0);
    return name;
}

const char *disk_write_text(const char *name, const char *text)
{
    return disk_write(name, text, strlen(text));
}

void assert_file_holds(const char *name, const void *bytes, size_t length)
{
    disk_enter();
    FILE *file = fopen(name, "re");
    char *found = calloc(1, length + 2);
    ck_assert_msg(file && found, "cannot read %s", name);
    const size_t count = fread(found, 1, length + 1, file);
    ck_assert_msg(count == length && memcmp(found, bytes, length) == 0,
                  "%s starts with %zu other bytes: \"%.100s\"", name, count, found);
    free(found);
    (void)fclose(file);
}

void assert_file_text(const char *name, const char *text)
{
    assert_file_holds(name, text, strlen(text));
}

size_t disk_entry_count(void)
{
    struct dirent **entries = NULL;
    const int count = scandir(test_folder(), &entries, NULL, alphasort);
    ck_assert_int_ge(count, 2);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return (size_t)count - 2;
}

void disk_limit_file_size(size_t size)
{
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = size == SIZE_MAX ? limit.rlim_max : size;
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

char *random_bytes(size_t length)
{
    char *bytes = malloc(length + 1);
    ck_assert_ptr_nonnull(bytes);
    for (size_t i = 0; i < length; i++)
        bytes[i] = (char)test_random();
    bytes[length] = '\0';
    return bytes;
}
