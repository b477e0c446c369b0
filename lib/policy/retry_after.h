/* The wait that a reply asks for. */
#ifndef SY_POLICY_RETRY_AFTER_H
#define SY_POLICY_RETRY_AFTER_H

#include "base/headers.h"

#define SY_NO_HINT INT64_C(-1)

/* No wait is 31 years long, so a number of seconds from here on may be a Unix time. */
#define SY_UNIX_TIME_US (INT64_C(1000000000) * SY_SECOND)

/* The reply's Date, since our clock may be minutes away from the server's; else wall_us. */
int64_t sy_server_time_us(const steady_headers *headers, int64_t wall_us);

/* From retry-after-ms or Retry-After; SY_NO_HINT for none or junk, and 0 for a time in the past.
 * A number within a year of the Unix time is that time. wall_us is used only when the reply has no
 * Date. */
int64_t sy_retry_after_us(const steady_headers *headers, int64_t wall_us);

#endif
