/* Moments that stay comparable across restarts, reboots and changes of the date. */
#ifndef SY_JOURNAL_STAMP_H
#define SY_JOURNAL_STAMP_H

#include "base/common.h"

/* Longer than any "key-retention". */
#define SY_AGE_UNKNOWN_MS (INT64_C(100) * 365 * 24 * 3600 * 1000)

/* As a stamp's boot: its date is a database's, and its uptime is this boot's. */
#define SY_BOOT_OF_DATABASE INT64_C(-1)

/* All zero is "never". */
struct sy_stamp {
    int64_t wall_ms;   /* since 1970 */
    int64_t boot;      /* tells one boot from another; 0 if the system does not say */
    int64_t uptime_ms; /* since that boot, suspension included */
};

int64_t sy_stamp_boot(void);
int64_t sy_stamp_wall_ms(void);
int64_t sy_stamp_uptime_ms(void);
struct sy_stamp sy_stamp_now(int64_t boot);

/* The longest that any clock says has passed. SY_AGE_UNKNOWN_MS where none can be believed. */
int64_t sy_stamp_age_ms(const struct sy_stamp *then, const struct sy_stamp *now);

#endif
