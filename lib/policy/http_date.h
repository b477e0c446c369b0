/* The three date forms of RFC 9110, and that of RFC 3339. */
#ifndef SY_POLICY_HTTP_DATE_H
#define SY_POLICY_HTTP_DATE_H

#include "base/common.h"

/* Seconds since 1970. now_s settles the century of a two-digit year. */
bool sy_http_date_parse(const char *text, int64_t now_s, int64_t *seconds);

/* Microseconds since 1970, from a text such as 2025-01-31T23:59:59.5Z. */
bool sy_rfc3339_parse(const char *text, int64_t *time_us);

#endif
