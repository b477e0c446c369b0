#include "transport/network.h"

#include "os/clock.h"
#include "os/fork.h"
#include "transport/pool.h"

#include <errno.h>
#include <stdlib.h>
#include <steady/version.h>
#include <string.h>

enum {
    /* Enough for 64 keys, so that the kernel is not asked for each one. */
    ENTROPY_BYTES = 1024,
    /* How long what has arrived is read before a timer fires. A fast download never runs dry. */
    CATCH_UP_US = 1000,
    STALL_CATCH_UP_US = 100000,
    STALL_CATCH_UP_ROUNDS = 64
};

struct network {
    struct sy_loop loop;
    struct sy_pools pools;
    struct sy_fork_mark fork_mark;
    size_t concurrency;
    size_t entropy_left;
    unsigned char entropy[ENTROPY_BYTES];
};

static struct network *network_of(struct sy_loop *loop)
{
    return SY_OWNER(loop, struct network, loop);
}

static int64_t now_us(const struct sy_loop *loop)
{
    (void)loop;
    return sy_clock_monotonic_us();
}

static int64_t wall_us(const struct sy_loop *loop)
{
    (void)loop;
    return sy_clock_wall_us();
}

static bool random_bytes(struct sy_loop *loop, void *bytes, size_t length)
{
    struct network *network = network_of(loop);
    if (network->entropy_left < length) {
        if (!sy_os_random(network->entropy, ENTROPY_BYTES))
            return false;
        network->entropy_left = ENTROPY_BYTES;
    }
    network->entropy_left -= length;
    memcpy(bytes, network->entropy + network->entropy_left, length);
    return true;
}

static size_t handle_ready(struct network *network, int64_t until_us)
{
    struct sy_sockets *sockets = &network->pools.sockets;
    struct sy_ready ready[SY_POLL_BATCH];
    const int timeout_ms = sy_loop_timeout_ms(&network->loop, until_us);
    const size_t holds = sy_threads_begin_poll(network->loop.threads, until_us);
    const size_t count = sy_poller_wait(sockets->poller, ready, timeout_ms);
    sy_threads_end_poll(network->loop.threads, holds);
    for (size_t i = 0; i < count && !sy_loop_is_inherited(&network->loop); i++) {
        struct sy_socket *socket = sy_sockets_find(sockets, ready[i].fd);
        const unsigned events = socket ? sy_sockets_filter(sockets, socket, ready[i].events) : 0;
        if (events)
            sy_multi_act(socket->multi, ready[i].fd, events);
        else if (ready[i].fd == sy_mailbox_fd(network->loop.mailbox))
            sy_mailbox_quiet(network->loop.mailbox);
    }
    return count;
}

/* A reply that has arrived is not late, though a signal ended the wait or it takes many reads. */
static void catch_up(struct network *network, int64_t from_us, bool was_stalled)
{
    const int64_t until_us = from_us + (was_stalled ? STALL_CATCH_UP_US : CATCH_UP_US);
    const size_t least_rounds =
        network->pools.transfers / SY_POLL_BATCH + (was_stalled ? STALL_CATCH_UP_ROUNDS : 1);
    bool goes_on = true;
    for (size_t round = 1; goes_on && !sy_loop_is_inherited(&network->loop); round++) {
        goes_on = handle_ready(network, 0) > 0;
        SY_LIST_EACH(link, &network->pools.multis)
            goes_on = sy_multi_catch_up(SY_OWNER(link, struct sy_multi, link)) || goes_on;
        goes_on = goes_on && (round < least_rounds || now_us(&network->loop) < until_us);
    }
}

static int64_t wait_for_events(struct sy_loop *loop, int64_t until_us)
{
    handle_ready(network_of(loop), until_us);
    if (!loop->timers.least)
        return 0;
    const int64_t looked_us = now_us(loop);
    const int64_t late_us = looked_us - loop->timers.least->key;
    if (late_us >= 0)
        catch_up(network_of(loop), looked_us, late_us > SY_STALL_US);
    return looked_us;
}

static bool start(struct sy_loop *loop, struct sy_exchange *exchange)
{
    return sy_transfer_start(&network_of(loop)->pools, exchange);
}

static void abort_exchange(struct sy_loop *loop, struct sy_exchange *exchange)
{
    (void)loop;
    sy_transfer_abort(exchange->transfer);
}

static void resume(struct sy_loop *loop, struct sy_exchange *exchange)
{
    (void)loop;
    exchange->is_paused = false;
    if (exchange->transfer)
        sy_transfer_resume(exchange->transfer);
}

static bool is_inherited(const struct sy_loop *loop)
{
    return sy_fork_happened(&((const struct network *)loop)->fork_mark);
}

static void release(struct sy_loop *loop)
{
    struct network *network = network_of(loop);
    if (network->pools.loop)
        sy_pools_free(&network->pools);
    sy_fork_mark_free(&network->fork_mark);
    sy_loop_finish(loop);
    free(network);
}

static const struct sy_loop_driver driver = {
    .now_us = now_us,
    .wall_us = wall_us,
    .random_bytes = random_bytes,
    .wait = wait_for_events,
    .start = start,
    .abort = abort_exchange,
    .resume = resume,
    .is_inherited = is_inherited,
    .release = release,
};

/* Takes all that must differ between a parent and its child. */
static bool set_up(struct network *network, const struct sy_connection *connection)
{
    struct sy_loop *loop = &network->loop;
    network->entropy_left = 0;
    return sy_pools_init(&network->pools, loop, connection, network->concurrency) &&
           sy_poller_change(sy_network_fd(loop), sy_mailbox_fd(loop->mailbox), 0, SY_READABLE) &&
           random_bytes(loop, &loop->jitter, sizeof loop->jitter);
}

struct sy_loop *sy_network_new(const struct sy_connection *connection, size_t concurrency)
{
    struct network *network = calloc(1, sizeof *network);
    if (!network)
        return NULL;
    network->concurrency = concurrency;
    if (sy_loop_init(&network->loop, &driver, 0) && sy_fork_mark_init(&network->fork_mark) &&
        set_up(network, connection))
        return &network->loop;
    const int cause = errno;
    release(&network->loop);
    errno = cause;
    return NULL;
}

int sy_network_fd(struct sy_loop *loop)
{
    return network_of(loop)->pools.sockets.poller;
}

bool sy_network_after_fork(struct sy_loop *loop)
{
    struct network *network = network_of(loop);
    sy_pools_disown(&network->pools);
    if (!sy_mailbox_after_fork(loop->mailbox) || !set_up(network, network->pools.connection))
        return false;
    sy_fork_mark_set(&network->fork_mark);
    return true;
}

const char *steady_transport_version(void)
{
    return curl_version();
}
