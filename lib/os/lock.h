/* Locks that belong to an open file. Those of POSIX belong to the process, which loses them all
 * when it closes any descriptor of the file. None of these waits. */
#ifndef SY_OS_LOCK_H
#define SY_OS_LOCK_H

#include "base/common.h"

/* Takes the whole file for itself. False with errno set, to EWOULDBLOCK if another has it. */
bool sy_lock_file(int fd);
void sy_unlock_file(int fd);

/* type is F_RDLCK, F_WRLCK or F_UNLCK. False with errno set. */
bool sy_lock_byte(int fd, short type, uint64_t offset);

/* Whether another holds a lock on it. True also if that cannot be told. */
bool sy_byte_is_locked(int fd, uint64_t offset);

#endif
