/* Deadlines on the wire, and the least time worth starting an attempt with. */
#ifndef SY_POLICY_DEADLINE_H
#define SY_POLICY_DEADLINE_H

#include "base/text.h"

enum sy_deadline_header {
    SY_DEADLINE_REQUEST_TIMEOUT,
    SY_DEADLINE_GRPC,
    SY_DEADLINE_CONNECT,
    SY_DEADLINE_ENVOY,
    SY_DEADLINE_NO_HEADER
};

enum {
    SY_DEADLINE_VALUE_SIZE = SY_INTEGER_SIZE + 1
};

/* Writes the value, which is never 0, and returns the header's name. NULL for no header, and when
 * remaining_us is SY_NEVER. */
const char *sy_deadline_format(enum sy_deadline_header header, int64_t remaining_us,
                               char value[SY_DEADLINE_VALUE_SIZE]);

/* False unless this is a deadline header with a valid value. A time of 0 means expired. */
bool sy_deadline_parse(const char *name, const char *value, int64_t *remaining_us);

/* configured_us is "min-attempt-time", or negative for its default. span_us is the whole deadline.
 */
int64_t sy_min_attempt_us(int64_t configured_us, bool is_read, int64_t span_us);

#endif
