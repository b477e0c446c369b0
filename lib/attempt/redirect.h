/* Following redirects, inside one attempt. */
#ifndef SY_ATTEMPT_REDIRECT_H
#define SY_ATTEMPT_REDIRECT_H

#include "attempt/attempt.h"

/* After a complete reply: true if the attempt goes on with another exchange. */
bool sy_redirect_follow(struct sy_attempt *attempt);

#endif
