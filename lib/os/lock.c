#include "os/lock.h"

#include <fcntl.h>
#include <sys/file.h>

bool sy_lock_file(int fd)
{
    return flock(fd, LOCK_EX | LOCK_NB) == 0;
}

void sy_unlock_file(int fd)
{
    (void)flock(fd, LOCK_UN);
}

static struct flock one_byte(short type, uint64_t offset)
{
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)offset, .l_len = 1};
}

bool sy_lock_byte(int fd, short type, uint64_t offset)
{
    const struct flock range = one_byte(type, offset);
    return fcntl(fd, F_OFD_SETLK, &range) == 0;
}

bool sy_byte_is_locked(int fd, uint64_t offset)
{
    struct flock range = one_byte(F_WRLCK, offset);
    return fcntl(fd, F_OFD_GETLK, &range) != 0 || range.l_type != F_UNLCK;
}
