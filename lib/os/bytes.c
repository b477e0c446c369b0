#include "os/bytes.h"

#include <string.h>

void sy_wipe(void *bytes, size_t length)
{
    explicit_bzero(bytes, length);
}

const char *sy_errno_words(int os_error, char buffer[SY_ERRNO_SIZE])
{
#ifdef __GLIBC__
    return strerror_r(os_error, buffer, SY_ERRNO_SIZE);
#else
    return strerror_r(os_error, buffer, SY_ERRNO_SIZE) == 0 ? buffer : "unknown error";
#endif
}
