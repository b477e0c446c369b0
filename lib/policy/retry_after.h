/* The wait that a reply asks for. */
#ifndef SY_POLICY_RETRY_AFTER_H
#define SY_POLICY_RETRY_AFTER_H

#include "base/headers.h"

#define SY_NO_HINT INT64_C(-1)

/* From retry-after-ms or Retry-After; SY_NO_HINT for none or junk, and 0 for a date in the past.
 * wall_us is used only when the reply has no Date. */
int64_t sy_retry_after_us(const steady_headers *headers, int64_t wall_us);

#endif
