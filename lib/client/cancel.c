#include "client/cancel.h"

#include "attempt/flow.h"
#include "client/call.h"
#include "client/callout.h"

#include <stdlib.h>

struct steady_waker {
    struct sy_notice notice;
    struct sy_link link;
    steady_client *client; /* NULL once either is freed */
    steady_wake_fn *wake;
    void *user;
    bool is_expected;
    struct sy_threads *threads; /* if it runs with their lock */
};

void sy_cancel_sweep(steady_client *client)
{
    /* Event callbacks run from here, and must not turn the loop. */
    struct sy_loop *loop = client->loop;
    const bool was_busy = loop->busy;
    loop->busy = true;
    SY_LIST_EACH(link, &client->calls)
        sy_call_heed_cancel(SY_OWNER(link, struct sy_call, in_client));
    loop->busy = was_busy;
}

static void sweep(void *client)
{
    sy_client_lock(client);
    sy_cancel_sweep(client);
    sy_client_unlock(client);
}

bool sy_cancel_attach(steady_client *client)
{
    sy_list_init(&client->wakers);
    client->canceller = steady_waker_new(client, sweep, client);
    return client->canceller != NULL;
}

static void detach(steady_waker *waker)
{
    const steady_client *client = waker->client;
    if (!client)
        return;
    sy_client_lock(client);
    steady_waker_expect(waker, false);
    sy_link_remove(&waker->link);
    waker->client = NULL;
    sy_client_unlock(client);
}

void sy_cancel_detach(steady_client *client)
{
    steady_waker_free(client->canceller);
    SY_LIST_EACH(link, &client->wakers)
        detach(SY_OWNER(link, steady_waker, link));
}

void steady_client_cancel_all(steady_client *client)
{
    if (!client)
        return;
    const uint64_t last_id = atomic_load(&client->last_id);
    uint64_t through = atomic_load(&client->cancelled_through);
    while (through < last_id &&
           !atomic_compare_exchange_weak(&client->cancelled_through, &through, last_id)) {
    }
    steady_waker_wake(client->canceller);
}

void steady_client_cancel_unstarted(steady_client *client)
{
    if (!client)
        return;
    sy_client_lock(client);
    client->unstarted_cancelled_through = atomic_load(&client->last_id);
    sy_client_unlock(client);
    steady_waker_wake(client->canceller);
}

static void on_trigger(struct sy_notice *notice)
{
    SY_LIST_EACH(link, &((steady_cancel *)notice)->calls)
        sy_call_heed_cancel(SY_OWNER(link, struct sy_call, in_cancel));
}

steady_cancel *steady_cancel_new(steady_client *client)
{
    steady_cancel *cancel = client ? malloc(sizeof *cancel) : NULL;
    if (cancel) {
        sy_notice_init(&cancel->notice, client->loop->mailbox, on_trigger);
        atomic_init(&cancel->is_triggered, false);
        sy_list_init(&cancel->calls);
    }
    return cancel;
}

void steady_cancel_trigger(steady_cancel *cancel)
{
    if (cancel && !atomic_exchange(&cancel->is_triggered, true))
        sy_notice_post(&cancel->notice);
}

void steady_cancel_free(steady_cancel *cancel)
{
    sy_notice_release((struct sy_notice *)cancel);
}

steady_flow *steady_flow_new(steady_client *client)
{
    return client ? sy_flow_new(client->loop) : NULL;
}

static void wake_with_lock(void *argument)
{
    const steady_waker *waker = argument;
    struct sy_threads *threads = waker->threads;
    sy_threads_lock(threads);
    if (waker->client)
        waker->wake(waker->user);
    sy_threads_unlock(threads);
}

static void on_wake(struct sy_notice *notice)
{
    steady_waker *waker = (steady_waker *)notice;
    if (waker->client && waker->threads)
        sy_client_call_out(waker->client, wake_with_lock, waker);
    else if (waker->client)
        sy_client_call_out(waker->client, waker->wake, waker->user);
}

steady_waker *steady_waker_new(steady_client *client, steady_wake_fn *wake, void *user)
{
    steady_waker *waker = client ? calloc(1, sizeof *waker) : NULL;
    if (waker) {
        sy_notice_init(&waker->notice, client->loop->mailbox, on_wake);
        waker->client = client;
        waker->wake = wake;
        waker->user = user;
        sy_client_lock(client);
        sy_list_append(&client->wakers, &waker->link);
        sy_client_unlock(client);
    }
    return waker;
}

steady_waker *sy_waker_new_locked(steady_client *client, steady_wake_fn *wake, void *user)
{
    steady_waker *waker = steady_waker_new(client, wake, user);
    if (waker)
        waker->threads = client->loop->threads;
    return waker;
}

void steady_waker_wake(steady_waker *waker)
{
    if (waker)
        sy_notice_post(&waker->notice);
}

void steady_waker_expect(steady_waker *waker, bool expected)
{
    steady_client *client = waker ? waker->client : NULL;
    if (!client)
        return;
    sy_client_lock(client);
    const size_t change = (size_t)expected - (size_t)waker->is_expected;
    waker->is_expected = expected;
    client->expected_wakes += change;
    client->loop->expected_wakes += change;
    if (change && !expected)
        sy_threads_interrupt(client->loop->threads);
    sy_client_unlock(client);
}

void steady_waker_free(steady_waker *waker)
{
    if (!waker)
        return;
    detach(waker);
    sy_notice_release(&waker->notice);
}
