/* The least that small POSTs cost through libcurl, as far as we know how: small multi handles under
 * one epoll, easy handles and a parsed URL that are reused, and sockets that stay watched while
 * idle. It sends the headers that libsteady sends, and has no retry logic, timers or safeguards. */
#include "job.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

enum {
    /* libcurl searches a multi handle's connections for every transfer. */
    SLOTS_PER_MULTI = 16,
    MOST_DESCRIPTORS = 16384,
    MOST_EVENTS = 64,
    REPLY_BYTES = 128
};

#define KEY_HEADER "Idempotency-Key: 00000000-0000-4000-8000-000000000000"

struct multi {
    CURLM *handle;
    bool is_due;
};

struct slot {
    CURL *easy;
    struct multi *multi;
    struct curl_slist headers;
    char key[sizeof KEY_HEADER];
    size_t reply_length;
    char reply[REPLY_BYTES];
};

static const struct job *job;
static size_t started;
static size_t succeeded;
static int poller;
static struct {
    struct multi *multi;
    unsigned events;
} watched[MOST_DESCRIPTORS];

static size_t on_body(const char *bytes, size_t size, size_t count, void *user)
{
    struct slot *slot = user;
    if (size * count > sizeof slot->reply - slot->reply_length)
        job_fail("the reply is too long");
    memcpy(slot->reply + slot->reply_length, bytes, size * count);
    slot->reply_length += size * count;
    return size * count;
}

/* The server closes no connection, so none is ever taken off the watch. */
static int on_socket(CURL *easy, curl_socket_t fd, int what, void *multi, void *unused)
{
    (void)easy, (void)unused;
    struct epoll_event event = {.events = (what & CURL_POLL_IN ? EPOLLIN : 0U) |
                                          (what & CURL_POLL_OUT ? EPOLLOUT : 0U),
                                .data.fd = fd};
    if (fd >= MOST_DESCRIPTORS)
        job_fail("too many sockets");
    if (!event.events || event.events == watched[fd].events)
        return 0;
    if (epoll_ctl(poller, watched[fd].events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, fd, &event) != 0)
        job_fail("a connection was closed");
    watched[fd].multi = multi;
    watched[fd].events = event.events;
    return 0;
}

static int on_timer(CURLM *handle, long timeout_ms, void *user)
{
    (void)handle;
    struct multi *multi = user;
    multi->is_due = timeout_ms == 0;
    return 0;
}

static void open_multi(struct multi *multi)
{
    multi->handle = job_need(curl_multi_init());
    curl_multi_setopt(multi->handle, CURLMOPT_SOCKETFUNCTION, on_socket);
    curl_multi_setopt(multi->handle, CURLMOPT_SOCKETDATA, multi);
    curl_multi_setopt(multi->handle, CURLMOPT_TIMERFUNCTION, on_timer);
    curl_multi_setopt(multi->handle, CURLMOPT_TIMERDATA, multi);
    curl_multi_setopt(multi->handle, CURLMOPT_MAXCONNECTS, (long)SLOTS_PER_MULTI);
}

static void open_slot(struct slot *slot, struct multi *multi, CURLU *url, struct curl_slist *shared)
{
    CURL *easy = job_need(curl_easy_init());
    *slot = (struct slot){easy, multi, {slot->key, shared}, KEY_HEADER, 0, ""};
    curl_easy_setopt(easy, CURLOPT_PRIVATE, slot);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "*");
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, 1024L);
    curl_easy_setopt(easy, CURLOPT_CURLU, url);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, slot);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, &slot->headers);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)job->body.length);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, job->body.data);
}

/* A count stands in for the key's random digits. */
static void start_call(struct slot *slot)
{
    if (started == job->calls)
        return;
    char *digit = slot->key + sizeof slot->key - 1;
    for (size_t number = ++started; number > 0; number /= 16)
        *--digit = "0123456789abcdef"[number % 16];
    slot->reply_length = 0;
    curl_multi_add_handle(slot->multi->handle, slot->easy);
}

static void act(struct multi *multi, curl_socket_t fd, int ready)
{
    int count = 0;
    if (curl_multi_socket_action(multi->handle, fd, ready, &count) != CURLM_OK)
        job_fail("the multi handle failed");
    for (const CURLMsg *message = NULL; (message = curl_multi_info_read(multi->handle, &count));) {
        if (message->data.result != CURLE_OK)
            job_fail("%s", curl_easy_strerror(message->data.result));
        void *private = NULL;
        long status = 0;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private);
        curl_easy_getinfo(message->easy_handle, CURLINFO_RESPONSE_CODE, &status);
        struct slot *slot = job_need(private);
        job_check(job, status, slot->reply, slot->reply_length);
        succeeded++;
        curl_multi_remove_handle(multi->handle, slot->easy);
        start_call(slot);
    }
}

static void catch_up(struct multi *multi)
{
    while (multi->is_due) {
        multi->is_due = false;
        act(multi, CURL_SOCKET_TIMEOUT, 0);
    }
}

/* The next request goes out at once, while its handle is still in the cache. */
static void handle_ready(void)
{
    struct epoll_event events[MOST_EVENTS];
    const int count = epoll_wait(poller, events, MOST_EVENTS, 10000);
    if (count <= 0)
        job_fail("the server is silent");
    for (int index = 0; index < count; index++) {
        const int fd = events[index].data.fd;
        act(watched[fd].multi, fd,
            (events[index].events & EPOLLIN ? CURL_CSELECT_IN : 0) |
                (events[index].events & EPOLLOUT ? CURL_CSELECT_OUT : 0));
        catch_up(watched[fd].multi);
    }
}

int main(int argc, char **argv)
{
    static struct multi *multis;
    static struct slot *slots;
    job = job_read(argc, argv);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    poller = epoll_create1(EPOLL_CLOEXEC);
    CURLU *url = job_need(curl_url());
    curl_url_set(url, CURLUPART_URL, job->urls[0], 0);
    struct curl_slist *shared =
        job_need(curl_slist_append(NULL, "Content-Type: " JOB_CONTENT_TYPE));
    shared = job_need(curl_slist_append(shared, "X-Request-Timeout-Ms: 30000"));
    multis = job_need(calloc(job->in_flight / SLOTS_PER_MULTI + 1, sizeof *multis));
    slots = job_need(calloc(job->in_flight, sizeof *slots));
    for (size_t index = 0; index < job->in_flight; index++) {
        struct multi *multi = &multis[index / SLOTS_PER_MULTI];
        if (!multi->handle)
            open_multi(multi);
        open_slot(&slots[index], multi, url, shared);
        start_call(&slots[index]);
        catch_up(multi);
    }
    while (succeeded < job->calls)
        handle_ready();
    job_report("succeeded", (double)succeeded);
    return EXIT_SUCCESS;
}
