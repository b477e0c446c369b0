#include "telemetry/text.h"

#include <inttypes.h>
#include <steady/headers.h>

enum {
    MILLION = 1000000,
    LONGEST_URL = 1024
};

void sy_append_millionths(struct sy_buffer *out, uint64_t millionths)
{
    int places = 6;
    uint64_t fraction = millionths % MILLION;
    for (; places > 0 && fraction % 10 == 0; fraction /= 10)
        places--;
    sy_buffer_printf(out, "%" PRIu64, millionths / MILLION);
    if (places > 0)
        sy_buffer_printf(out, ".%0*" PRIu64, places, fraction);
}

void sy_append_redacted_url(struct sy_buffer *out, const char *url)
{
    char redacted[LONGEST_URL + 8]; /* with room for the last character, and a sign of more */
    steady_redact_url(url, redacted, sizeof redacted);
    sy_buffer_append_printable(out, redacted, LONGEST_URL);
}
