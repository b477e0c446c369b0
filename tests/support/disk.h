/* Files in the test's own folder. Whatever goes wrong fails the test. */
#ifndef TESTS_SUPPORT_DISK_H
#define TESTS_SUPPORT_DISK_H

#include <stddef.h>

/* Makes the test's folder the working directory. The functions below do so too. */
void disk_enter(void);

/* Creates or overwrites a file, and returns its name. */
const char *disk_write(const char *name, const void *bytes, size_t length);
const char *disk_write_text(const char *name, const char *text);

/* Asserts what a file holds. */
void assert_file_holds(const char *name, const void *bytes, size_t length);
void assert_file_text(const char *name, const char *text);

/* How many entries the folder has, hidden ones included. */
size_t disk_entry_count(void);

/* Makes writes past that size fail, as on a full disk; SIZE_MAX lifts the limit. */
void disk_limit_file_size(size_t size);

/* Seeded bytes, for the caller to free(). */
char *random_bytes(size_t length);

#endif
