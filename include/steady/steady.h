/* libsteady: an HTTP client that repeats a call only when that is useful, safe, in time and
 * affordable, and always says whether it succeeded, failed or is unknown.
 *
 * Throughout: inputs are copied, getters lend, and ownership never depends on success. Every
 * _free function takes NULL. A setter given NULL for its object, as after a failed _new, does
 * nothing, so one check at the end is enough. */
#ifndef STEADY_STEADY_H
#define STEADY_STEADY_H

#include <steady/auth.h>
#include <steady/body.h>
#include <steady/cancel.h>
#include <steady/client.h>
#include <steady/error.h>
#include <steady/event.h>
#include <steady/group.h>
#include <steady/headers.h>
#include <steady/json.h>
#include <steady/mock.h>
#include <steady/options.h>
#include <steady/pager.h>
#include <steady/replay.h>
#include <steady/request.h>
#include <steady/result.h>
#include <steady/stream.h>
#include <steady/trace.h>
#include <steady/version.h>
#include <steady/work.h>

#endif
