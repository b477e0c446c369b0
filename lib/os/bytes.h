/* Work on bytes and text that POSIX has no call for. */
#ifndef SY_OS_BYTES_H
#define SY_OS_BYTES_H

#include "base/common.h"

enum {
    SY_ERRNO_SIZE = 128
};

/* Zeroes a secret, even if it is never read again. */
void sy_wipe(void *bytes, size_t length);

/* What an errno means. The words may be in the buffer or be static. */
const char *sy_errno_words(int os_error, char buffer[SY_ERRNO_SIZE]);

#endif
