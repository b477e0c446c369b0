#include "windows.h"

enum {
    /* Beyond those in flight: a retry that waits for the budget is given up unless first attempts
     * are queued behind it. */
    SPARE_ROWS = 1280,
    LEAST_ROWS = 4,
    WINDOWS_AT_FULL_SIZE = 8,
    PENDING_BYTES = 32 << 20
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool has_room(const struct windows *windows, const struct window *window, struct load share)
{
    return window->pending.rows < share.rows && window->pending.bytes <= share.bytes &&
           windows->pending.rows < windows->max_calls &&
           windows->pending.bytes < 2 * (size_t)PENDING_BYTES;
}

/* The open windows share the room equally. */
static struct load share_of_room(const struct windows *windows)
{
    const size_t full = windows->concurrency + SPARE_ROWS;
    const size_t rows = WINDOWS_AT_FULL_SIZE * full / windows->open;
    return (struct load){least(full, rows > LEAST_ROWS ? rows : LEAST_ROWS),
                         PENDING_BYTES / windows->open};
}

/* Returns whether the taker wants more. */
static bool refill(struct windows *windows, struct window *window, struct load share)
{
    /* Rows go in many at a time, so that few of a journal's commits have new pages to write. */
    if (window->queue.rows == 0 || window->pending.rows > share.rows - share.rows / 5 ||
        !has_room(windows, window, share))
        return true;
    table_select_queue(windows->table, &window->queue, window->next_line);
    struct row row;
    while (window->queue.rows > 0 && has_room(windows, window, share) &&
           table_next(windows->table, &row)) {
        window->queue.rows--;
        window->next_line = row.line + 1;
        if (!windows->take(&row, window, windows->user))
            return false;
    }
    return true;
}

static void close_if_done(struct windows *windows, struct window *window)
{
    if (window->is_open && window->queue.rows == 0 && window->pending.rows == 0) {
        window->is_open = false;
        windows->open--;
    }
}

static void open_more(struct windows *windows)
{
    for (size_t i = 0; !windows->is_last_open && windows->open < MAX_WINDOWS; i++) {
        struct queue queue;
        if (windows->each[i].is_open)
            continue;
        windows->is_last_open = !table_next_queue(windows->table, &queue);
        if (windows->is_last_open)
            return;
        windows->each[i] = (struct window){.queue = queue, .is_open = true};
        windows->open++;
        windows->used += i == windows->used;
    }
}

void windows_refill(struct windows *windows)
{
    open_more(windows);
    if (windows->open == 0)
        return;
    const struct load share = share_of_room(windows);
    bool wants_more = true;
    for (size_t i = 0; i < windows->used && wants_more; i++) {
        wants_more = refill(windows, &windows->each[i], share);
        close_if_done(windows, &windows->each[i]);
    }
}

bool windows_are_done(const struct windows *windows)
{
    return windows->pending.rows == 0 &&
           ((windows->is_last_open && windows->open == 0) || table_has_failed(windows->table));
}

void window_enter(struct windows *windows, struct window *window, size_t bytes)
{
    window->pending.rows++;
    window->pending.bytes += bytes;
    windows->pending.rows++;
    windows->pending.bytes += bytes;
}

void window_leave(struct windows *windows, struct window *window, size_t bytes)
{
    window->pending.rows--;
    window->pending.bytes -= bytes;
    windows->pending.rows--;
    windows->pending.bytes -= bytes;
    close_if_done(windows, window);
}
