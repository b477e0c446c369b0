#include "transport/multi.h"

#include "transport/transfer.h"

#include <errno.h>
#include <stdlib.h>

/* CURLMOPT_QUICK_EXIT of libcurl 8.20, which may be in use whatever the headers were. An older one
 * refuses the option, and does not need it. */
#define OPTION_QUICK_EXIT ((CURLMoption)(CURLOPTTYPE_LONG + 21))

static struct sy_transfer *transfer_of(CURL *easy)
{
    char *transfer = NULL;
    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &transfer);
    return (void *)transfer;
}

static int on_socket(CURL *easy, curl_socket_t fd, int what, void *user, void *unused)
{
    (void)unused;
    struct sy_multi *multi = user;
    const unsigned events = (what == CURL_POLL_IN || what == CURL_POLL_INOUT ? SY_READABLE : 0U) |
                            (what == CURL_POLL_OUT || what == CURL_POLL_INOUT ? SY_WRITABLE : 0U);
    struct sy_socket *socket = sy_sockets_find(multi->sockets, fd);
    if (!socket || socket->multi != multi) {
        if (!events)
            return 0;
        socket = sy_sockets_add(multi->sockets, fd, multi);
    }
    struct sy_transfer *transfer = events ? transfer_of(easy) : NULL;
    /* Returning an error would end every transfer of the multi handle, for good. */
    if (!socket || !sy_sockets_want(multi->sockets, socket, events))
        sy_transfer_fail_later(transfer, errno);
    return 0;
}

static int on_timer_change(CURLM *handle, long timeout_ms, void *user)
{
    (void)handle;
    struct sy_multi *multi = user;
    if (timeout_ms == 0)
        sy_task_schedule(multi->loop, &multi->task);
    else if (timeout_ms < 0)
        sy_timer_set(multi->loop, &multi->timer, SY_NEVER);
    else
        sy_timer_set(multi->loop, &multi->timer,
                     sy_add(sy_loop_now_us(multi->loop), sy_from_ms(timeout_ms)));
    return 0;
}

static void close_handle(struct sy_multi *multi)
{
    curl_multi_cleanup(multi->handle);
    multi->handle = NULL;
}

/* A completion may close the handle, and any callback may fork. */
static bool is_usable(const struct sy_multi *multi)
{
    return multi->handle && !sy_loop_is_inherited(multi->loop);
}

void sy_multi_act(struct sy_multi *multi, int fd, unsigned events)
{
    if (!is_usable(multi))
        return;
    const int ready = (events & SY_READABLE ? CURL_CSELECT_IN : 0) |
                      (events & SY_WRITABLE ? CURL_CSELECT_OUT : 0);
    int count = 0;
    const CURLMcode code = curl_multi_socket_action(multi->handle, fd, ready, &count);
    for (const CURLMsg *message = NULL;
         is_usable(multi) && (message = curl_multi_info_read(multi->handle, &count));)
        sy_transfer_complete(transfer_of(message->easy_handle), message->data.result);
    /* libcurl has lost track of a socket: its transfer would stall, or crash the next action. */
    if (code == CURLM_OUT_OF_MEMORY) {
        sy_transfer_fail_all_later(multi, ENOMEM);
        close_handle(multi);
    }
}

static void on_timer(struct sy_timer *timer)
{
    sy_multi_act(SY_OWNER(timer, struct sy_multi, timer), CURL_SOCKET_TIMEOUT, 0);
}

static void on_task(struct sy_task *task)
{
    sy_multi_act(SY_OWNER(task, struct sy_multi, task), CURL_SOCKET_TIMEOUT, 0);
}

bool sy_multi_catch_up(struct sy_multi *multi)
{
    if (!sy_link_is_listed(&multi->task.link))
        return false;
    sy_link_remove(&multi->task.link);
    on_task(&multi->task);
    return true;
}

struct sy_multi *sy_multi_new(struct sy_loop *loop, struct sy_sockets *sockets)
{
    struct sy_multi *multi = malloc(sizeof *multi);
    if (!multi)
        return NULL;
    *multi = (struct sy_multi){
        .loop = loop, .sockets = sockets, .timer.fire = on_timer, .task.run = on_task};
    sy_list_init(&multi->connections);
    return multi;
}

bool sy_multi_open(struct sy_multi *multi)
{
    if (multi->handle)
        return true;
    CURLM *handle = multi->handle = curl_multi_init();
    if (!handle)
        return false;
    curl_multi_setopt(handle, CURLMOPT_SOCKETFUNCTION, on_socket);
    curl_multi_setopt(handle, CURLMOPT_SOCKETDATA, multi);
    curl_multi_setopt(handle, CURLMOPT_TIMERFUNCTION, on_timer_change);
    curl_multi_setopt(handle, CURLMOPT_TIMERDATA, multi);
    curl_multi_setopt(handle, CURLMOPT_MAXCONNECTS, (long)multi->slots);
    /* Otherwise the clean-up waits for a resolver that hangs. */
    curl_multi_setopt(handle, OPTION_QUICK_EXIT, 1L);
    return true;
}

void sy_multi_free(struct sy_multi *multi)
{
    curl_multi_cleanup(multi->handle);
    sy_timer_set(multi->loop, &multi->timer, SY_NEVER);
    sy_link_remove(&multi->task.link);
    free(multi);
}

void sy_multi_add_slot(struct sy_multi *multi)
{
    multi->slots++;
    if (multi->handle)
        curl_multi_setopt(multi->handle, CURLMOPT_MAXCONNECTS, (long)multi->slots);
}

void sy_multi_remove_slot(struct sy_multi *multi)
{
    if (--multi->slots == 0 && sy_multi_has_retired_connection(multi))
        close_handle(multi);
}

bool sy_multi_has_retired_connection(const struct sy_multi *multi)
{
    SY_LIST_EACH(link, &multi->connections)
        if (SY_OWNER(link, struct sy_socket, link)->is_retired)
            return true;
    return false;
}
