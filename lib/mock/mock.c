/* The mock's loop, whose clock jumps to whatever is due next. */
#include "base/random.h"
#include "mock/moment.h"
#include "mock/state.h"

#include <stdlib.h>

#define FIRST_READING_US (1000 * SY_SECOND)
#define FIRST_WALL_US (INT64_C(1735689600) * SY_SECOND) /* the start of 2025 */
#define LAST_READING_US (SY_NEVER / 2)

struct scheduled {
    struct sy_link link;
    struct sy_timer timer;
    steady_mock *mock;
    void (*run)(void *user);
    void *user;
};

static int64_t read_now_us(const struct sy_loop *loop)
{
    _Static_assert(offsetof(steady_mock, loop) == 0, "a loop's address is its mock's");
    return ((const steady_mock *)loop)->now_us;
}

static int64_t read_wall_us(const struct sy_loop *loop)
{
    return FIRST_WALL_US + (read_now_us(loop) - FIRST_READING_US);
}

static bool fill_random(struct sy_loop *loop, void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)sy_random_next(&sy_mock_of(loop)->key_random);
    return true;
}

static void move_clock(steady_mock *mock, int64_t until_us)
{
    sy_moment_count_mocked(until_us - mock->now_us);
    mock->now_us = until_us;
}

/* Another thread works in real time, so the clock stands still while its wake-up is expected. */
static void wait_until(struct sy_loop *loop, int64_t until_us)
{
    steady_mock *mock = sy_mock_of(loop);
    if (until_us <= mock->now_us || sy_mailbox_has_mail(loop->mailbox))
        return;
    if (loop->expected_wakes == 0 && until_us <= LAST_READING_US) {
        move_clock(mock, until_us);
        return;
    }
    sy_mailbox_wait(loop->mailbox, sy_loop_timeout_ms(loop, until_us));
    sy_mailbox_quiet(loop->mailbox);
}

static int64_t wait_for_events(struct sy_loop *loop, int64_t until_us)
{
    wait_until(loop, until_us);
    return read_now_us(loop);
}

static bool is_inherited(const struct sy_loop *loop)
{
    (void)loop;
    return false;
}

static void release(struct sy_loop *loop)
{
    steady_mock_free(sy_mock_of(loop));
}

static const struct sy_loop_driver driver = {
    .now_us = read_now_us,
    .wall_us = read_wall_us,
    .random_bytes = fill_random,
    .wait = wait_for_events,
    .start = sy_mock_start,
    .abort = sy_mock_abort,
    .resume = sy_mock_resume,
    .is_inherited = is_inherited,
    .release = release,
};

steady_mock *steady_mock_new(uint64_t seed)
{
    steady_mock *mock = calloc(1, sizeof *mock);
    if (!mock)
        return NULL;
    mock->references = 1;
    mock->now_us = FIRST_READING_US;
    mock->key_random = sy_random_next(&seed);
    sy_list_init(&mock->scheduled);
    if (sy_loop_init(&mock->loop, &driver, sy_random_next(&seed)))
        return mock;
    sy_loop_finish(&mock->loop);
    free(mock);
    return NULL;
}

steady_mock *sy_mock_retain(steady_mock *mock)
{
    if (mock)
        mock->references++;
    return mock;
}

struct sy_loop *sy_mock_loop(steady_mock *mock)
{
    return &sy_mock_retain(mock)->loop;
}

void steady_mock_free(steady_mock *mock)
{
    if (!mock || --mock->references > 0)
        return;
    sy_loop_finish(&mock->loop);
    SY_LIST_EACH(link, &mock->scheduled)
        free(SY_OWNER(link, struct scheduled, link));
    sy_script_finish(&mock->script);
    free(mock);
}

double steady_mock_now_ms(const steady_mock *mock)
{
    return sy_to_ms(mock->now_us - FIRST_READING_US);
}

static int64_t after_us(const steady_mock *mock, double duration_ms)
{
    return sy_min(sy_add(mock->now_us, sy_mock_duration_us(duration_ms)), LAST_READING_US);
}

static void run_scheduled(struct sy_timer *timer)
{
    struct scheduled *scheduled = SY_OWNER(timer, struct scheduled, timer);
    sy_link_remove(&scheduled->link);
    sy_loop_call_out(&scheduled->mock->loop, scheduled->run, scheduled->user);
    free(scheduled);
}

bool steady_mock_schedule(steady_mock *mock, double delay_ms, void (*run)(void *user), void *user)
{
    struct scheduled *scheduled = malloc(sizeof *scheduled);
    if (!scheduled)
        return false;
    *scheduled =
        (struct scheduled){.timer.fire = run_scheduled, .mock = mock, .run = run, .user = user};
    sy_list_append(&mock->scheduled, &scheduled->link);
    sy_timer_set(&mock->loop, &scheduled->timer, after_us(mock, delay_ms));
    return true;
}

void steady_mock_advance_ms(steady_mock *mock, double duration_ms)
{
    const int64_t until_us = after_us(mock, duration_ms);
    if (mock->loop.busy) {
        move_clock(mock, until_us);
        return;
    }
    sy_mock_retain(mock); /* a callback may give up the caller's reference */
    while (mock->now_us < until_us || sy_loop_due_us(&mock->loop) <= until_us)
        sy_loop_turn(&mock->loop, until_us);
    steady_mock_free(mock);
}

void steady_mock_run(steady_mock *mock)
{
    if (mock->loop.busy)
        return;
    sy_mock_retain(mock);
    while (mock->loop.expected_wakes > 0 || sy_loop_due_us(&mock->loop) <= LAST_READING_US)
        sy_loop_turn(&mock->loop, SY_NEVER);
    steady_mock_free(mock);
}
