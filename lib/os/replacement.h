/* New contents for a regular file, gathered beside it until they take its place. */
#ifndef SY_OS_REPLACEMENT_H
#define SY_OS_REPLACEMENT_H

#include <limits.h>
#include <stdbool.h>

struct sy_replacement {
    int fd;        /* where the new contents are written; -1 until opened */
    int folder_fd; /* -1 until opened */
    char name[NAME_MAX + 1];
    char temporary_name[32]; /* empty while the contents have no name */
};

/* The path's last part is no symbolic link. Both give false with errno set. */
bool sy_replacement_open(struct sy_replacement *replacement, const char *path);
bool sy_replacement_commit(struct sy_replacement *replacement);

/* Closes the descriptors and removes the temporary name, if there is one. */
void sy_replacement_close(struct sy_replacement *replacement);

#endif
