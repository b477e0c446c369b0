#include "transport/lane.h"

#include "os/socket.h"
#include "transport/transfer.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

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
    struct sy_lane *lane = user;
    const unsigned events = (what == CURL_POLL_IN || what == CURL_POLL_INOUT ? SY_READABLE : 0U) |
                            (what == CURL_POLL_OUT || what == CURL_POLL_INOUT ? SY_WRITABLE : 0U);
    struct sy_socket *socket = sy_sockets_find(lane->sockets, fd);
    if (!socket || socket->lane != lane) {
        if (!events)
            return 0;
        socket = sy_sockets_add(lane->sockets, fd, lane);
    }
    struct sy_transfer *transfer = events ? transfer_of(easy) : NULL;
    if (socket && transfer && transfer->exchange)
        socket->footprint =
            (struct sy_footprint){easy, transfer, transfer->exchange, transfer->exchange->owner,
                                  transfer->exchange->reply};
    /* Returning an error would end every transfer of the lane, for good. */
    if (!socket || !sy_sockets_want(lane->sockets, socket, events))
        sy_transfer_doom(transfer, errno);
    return 0;
}

static int on_timer_change(CURLM *multi, long timeout_ms, void *user)
{
    (void)multi;
    struct sy_lane *lane = user;
    if (timeout_ms == 0)
        sy_task_schedule(lane->loop, &lane->task);
    else if (timeout_ms < 0)
        sy_timer_set(lane->loop, &lane->timer, SY_NEVER);
    else
        sy_timer_set(lane->loop, &lane->timer,
                     sy_add(sy_loop_now_us(lane->loop), sy_from_ms(timeout_ms)));
    return 0;
}

void sy_lane_act(struct sy_lane *lane, int fd, unsigned events)
{
    if (!lane->multi)
        return;
    const int ready = (events & SY_READABLE ? CURL_CSELECT_IN : 0) |
                      (events & SY_WRITABLE ? CURL_CSELECT_OUT : 0);
    int count = 0;
    const CURLMcode code = curl_multi_socket_action(lane->multi, fd, ready, &count);
    for (const CURLMsg *message = NULL; (message = curl_multi_info_read(lane->multi, &count));)
        sy_transfer_complete(transfer_of(message->easy_handle), message->data.result);
    /* libcurl has lost track of a socket: its transfer would stall, or crash the next action. */
    if (code == CURLM_OUT_OF_MEMORY) {
        sy_transfer_doom_all(lane, ENOMEM);
        curl_multi_cleanup(lane->multi);
        lane->multi = NULL;
    }
}

static void on_timer(struct sy_timer *timer)
{
    sy_lane_act(SY_OWNER(timer, struct sy_lane, timer), CURL_SOCKET_TIMEOUT, 0);
}

static void on_task(struct sy_task *task)
{
    sy_lane_act(SY_OWNER(task, struct sy_lane, task), CURL_SOCKET_TIMEOUT, 0);
}

struct sy_lane *sy_lane_new(struct sy_loop *loop, struct sy_sockets *sockets)
{
    struct sy_lane *lane = malloc(sizeof *lane);
    if (!lane)
        return NULL;
    *lane = (struct sy_lane){
        .loop = loop, .sockets = sockets, .timer.fire = on_timer, .task.run = on_task};
    sy_list_init(&lane->connections);
    return lane;
}

bool sy_lane_open(struct sy_lane *lane)
{
    if (lane->multi)
        return true;
    CURLM *multi = lane->multi = curl_multi_init();
    if (!multi)
        return false;
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, on_socket);
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, lane);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, on_timer_change);
    curl_multi_setopt(multi, CURLMOPT_TIMERDATA, lane);
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)lane->seats);
    /* Otherwise the clean-up waits for a resolver that hangs. */
    curl_multi_setopt(multi, OPTION_QUICK_EXIT, 1L);
    return true;
}

void sy_lane_free(struct sy_lane *lane)
{
    curl_multi_cleanup(lane->multi);
    sy_timer_set(lane->loop, &lane->timer, SY_NEVER);
    sy_link_remove(&lane->task.link);
    free(lane);
}

void sy_lane_add_seat(struct sy_lane *lane)
{
    lane->seats++;
    if (lane->multi)
        curl_multi_setopt(lane->multi, CURLMOPT_MAXCONNECTS, (long)lane->seats);
}

int sy_lane_open_socket(struct sy_lane *lane, const struct curl_sockaddr *address)
{
    const int fd = sy_socket_open(address->family, address->socktype, address->protocol);
    if (fd < 0)
        return -1;
    struct sy_socket *socket = sy_sockets_add(lane->sockets, fd, lane);
    if (!socket) {
        close(fd);
        errno = ENOMEM;
        return -1;
    }
    sy_list_append(&lane->connections, &socket->link);
    return fd;
}

int sy_lane_close_socket(void *sockets, curl_socket_t fd)
{
    sy_sockets_remove(sockets, sy_sockets_find(sockets, fd));
    return close(fd);
}

bool sy_lane_connection_is_stale(struct sy_lane *lane, int port)
{
    SY_LIST_EACH(link, &lane->connections) {
        struct sy_socket *socket = SY_OWNER(link, struct sy_socket, link);
        if (socket->wanted)
            continue;
        if (socket->port == 0)
            socket->port = sy_socket_port(socket->fd);
        /* Unix sockets have no port to tell them apart, so any closed one counts. */
        if ((socket->port == port || socket->port < 0) && sy_socket_peer_has_closed(socket->fd))
            return true;
    }
    return false;
}
