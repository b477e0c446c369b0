/* Hiding secrets. The functions are public: see steady/headers.h. */
#ifndef SY_SECRETS_REDACT_H
#define SY_SECRETS_REDACT_H

#include <steady/headers.h>

#define SY_REDACTED "REDACTED"

#endif
