#include "guard/limiter.h"

#include <math.h>

bool limiter_accepts(struct limiter *limiter, double now_ms)
{
    const bool leaks = limiter->burst > 0;
    if (leaks)
        limiter->used -=
            fmin(limiter->used, (now_ms - limiter->counted_ms) * limiter->per_s / 1000);
    else if (floor(now_ms / 1000) > floor(limiter->counted_ms / 1000))
        limiter->used = 0;
    limiter->counted_ms = now_ms;
    if (leaks ? limiter->used > limiter->burst : limiter->used >= limiter->per_s)
        return false;
    limiter->used++;
    return true;
}
