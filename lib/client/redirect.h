/* Following redirects, inside one attempt. */
#ifndef SY_CLIENT_REDIRECT_H
#define SY_CLIENT_REDIRECT_H

#include "client/flight.h"

/* After a complete reply: true if the attempt goes on with another exchange. */
bool sy_redirect_follow(struct sy_flight *flight);

#endif
