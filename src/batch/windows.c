#include "windows.h"

enum {
    /* Rows that wait behind those in flight, so that the client and the journal are never idle. */
    FIRST_SPARE_ROWS = 32,
    MOST_SPARE_ROWS = 512,
    /* Rows that wait for a retry make way for first attempts, which earn the budget for it. */
    MOST_RETRYING_ROWS = 1024,
    LEAST_ROWS = 4,
    WINDOWS_AT_FULL_SIZE = 8,
    FAILURES_OF_A_RUN = 3,

    PENDING_BYTES = 32 << 20,
    SPARE_REPLY_BYTES = 4 << 20,
    BACKLOG_BYTES = 1 << 20,
    BACKLOG_BYTES_FOR_RETRIES = 32 << 20
};

/* What each open window may hold. */
struct room {
    size_t rows;
    size_t retrying_rows;
    size_t bytes;
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t share(const struct windows *windows, size_t full_rows)
{
    const size_t rows = least(full_rows, WINDOWS_AT_FULL_SIZE * full_rows / windows->open);
    return rows > LEAST_ROWS ? rows : LEAST_ROWS;
}

/* A submitted row is sent even if the reader stops, so few are until the replies prove small. */
static struct room find_room(const struct windows *windows)
{
    const size_t spare = least(least(MOST_SPARE_ROWS, FIRST_SPARE_ROWS + windows->ended_rows),
                               1 + SPARE_REPLY_BYTES / (1 + windows->reply_bytes));
    return (struct room){share(windows, windows->concurrency + spare),
                         share(windows, MOST_RETRYING_ROWS), PENDING_BYTES / windows->open};
}

static bool may_take(const struct windows *windows, const struct window *window)
{
    return window->queue.rows > 0 && windows->pending.rows < windows->max_calls &&
           windows->pending.bytes < 2 * (size_t)PENDING_BYTES &&
           windows->backlog < (window->retrying ? BACKLOG_BYTES_FOR_RETRIES : BACKLOG_BYTES);
}

/* The pending rows that count against the room. */
static size_t counted_rows(const struct window *window, struct room room)
{
    return window->pending.rows - least(window->retrying, room.retrying_rows);
}

/* Half of the rows that are left stay out, so that there is one to probe with. */
static size_t room_for_rows(const struct windows *windows, const struct window *window,
                            struct room room)
{
    return least(room.rows, windows->concurrency + window->queue.rows);
}

static bool has_room(const struct windows *windows, const struct window *window, struct room room)
{
    return may_take(windows, window) && window->pending.bytes <= room.bytes &&
           counted_rows(window, room) < room_for_rows(windows, window, room);
}

static void take(struct windows *windows, struct window *window, const struct row *row)
{
    window->queue.rows--;
    window->probe = 0;
    windows->backlog = windows->take(row, window, windows->user);
}

static void take_in_order(struct windows *windows, struct window *window, struct room room)
{
    if (!has_room(windows, window, room))
        return;
    /* Rows go in many at a time, so that few of a journal's commits have new pages to write. */
    const size_t most = room_for_rows(windows, window, room);
    if (counted_rows(window, room) > (most + least(most, windows->concurrency)) / 2)
        return;
    table_select_queue(windows->table, &window->queue, window->next_line);
    for (struct row row; has_room(windows, window, room) && table_next(windows->table, &row);) {
        window->next_line = row.line + 1;
        take(windows, window, &row);
    }
}

/* The client probes a failing origin with the newest row. If the failures are down to a run of bad
 * rows, the last row is the likeliest to be past it; further probes are spread over those left. */
static void take_probe(struct windows *windows, struct window *window)
{
    const size_t golden = (window->probes++ * 633) % 1024;
    const int64_t span = window->queue.last_line - window->next_line;
    const int64_t line = window->queue.last_line - span * (int64_t)golden / 1024;
    struct row row;
    table_select_queue_backwards(windows->table, &window->queue, line);
    if (!table_next(windows->table, &row) || row.line < window->next_line)
        return;
    const size_t pending_rows = window->pending.rows;
    take(windows, window, &row);
    window->probe = window->pending.rows > pending_rows ? row.line : 0;
    table_remove(windows->table, row.line);
}

static void refill(struct windows *windows, struct window *window, struct room room)
{
    take_in_order(windows, window, room);
    if (window->failures >= FAILURES_OF_A_RUN && !window->probe && may_take(windows, window))
        take_probe(windows, window);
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

void windows_refill(struct windows *windows, size_t backlog)
{
    windows->backlog = backlog;
    open_more(windows);
    if (windows->open == 0)
        return;
    const struct room room = find_room(windows);
    for (size_t i = 0; i < windows->used; i++)
        refill(windows, &windows->each[i], room);
}

bool windows_are_done(const struct windows *windows)
{
    return windows->pending.rows == 0 &&
           ((windows->is_last_open && windows->open == 0) || table_has_failed(windows->table));
}

void window_enter(struct windows *windows, const struct place *place)
{
    place->window->pending.rows++;
    place->window->pending.bytes += place->bytes;
    windows->pending.rows++;
    windows->pending.bytes += place->bytes;
}

void window_note_attempt(struct place *place, const steady_attempt *attempt)
{
    struct window *window = place->window;
    const int status = steady_attempt_status(attempt);
    const steady_fault fault = steady_attempt_fault(attempt);
    if (fault == STEADY_FAULT_CANCELLED)
        return;
    if (window->probe == place->line)
        window->probe = 0;
    if (fault || status >= 500 || status == 408)
        window->failures++;
    else if (status != 429)
        window->failures = window->probes = 0;
    if (!place->is_retrying && (fault || status >= 400)) {
        place->is_retrying = true;
        window->retrying++;
    }
}

void window_leave(struct windows *windows, const struct place *place, size_t reply_bytes)
{
    struct window *window = place->window;
    if (window->probe == place->line)
        window->probe = 0;
    window->retrying -= place->is_retrying;
    window->pending.rows--;
    window->pending.bytes -= place->bytes;
    windows->pending.rows--;
    windows->pending.bytes -= place->bytes;
    windows->ended_rows++;
    windows->reply_bytes -= windows->reply_bytes / 16;
    if (reply_bytes > windows->reply_bytes)
        windows->reply_bytes = reply_bytes;
    windows->backlog += reply_bytes;
    refill(windows, window, find_room(windows));
}
