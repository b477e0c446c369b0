#include "policy/window.h"

uint64_t sy_window_advance(struct sy_window *window, int64_t tick)
{
    const uint64_t latest = (uint64_t)tick;
    if (latest <= window->tick)
        return window->total;
    if (latest - window->tick >= SY_WINDOW_TICKS)
        *window = (struct sy_window){.tick = latest};
    while (window->tick < latest) {
        uint64_t *count = &window->counts[++window->tick % SY_WINDOW_TICKS];
        window->total -= *count;
        *count = 0;
    }
    return window->total;
}

void sy_window_add(struct sy_window *window, int64_t tick, uint64_t amount)
{
    sy_window_advance(window, tick);
    window->counts[window->tick % SY_WINDOW_TICKS] += amount;
    window->total += amount;
}

uint64_t sy_window_take(struct sy_window *window, uint64_t tick, uint64_t amount)
{
    if (window->tick - tick >= SY_WINDOW_TICKS)
        return 0;
    uint64_t *count = &window->counts[tick % SY_WINDOW_TICKS];
    const uint64_t taken = amount < *count ? amount : *count;
    *count -= taken;
    window->total -= taken;
    return taken;
}
