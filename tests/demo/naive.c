/* The retry loop that most programs have. It backs off and obeys Retry-After, but it cannot tell a
 * request that never arrived from a reply that was lost. */
#include "demo/orders.h"

#include <curl/curl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

struct queue {
    const char *url;
    struct order *orders;
    atomic_size_t next;
};

static size_t discard(const char *bytes, size_t size, size_t count, const void *user)
{
    (void)bytes, (void)user;
    return size * count;
}

static steady_outcome pay(CURL *curl, const struct order *order)
{
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, order->body);
    for (int attempt = 1, delay_ms = BASE_DELAY_MS;; attempt++, delay_ms *= 2) {
        long status = 0;
        curl_off_t retry_after_s = 0;
        if (curl_easy_perform(curl) == CURLE_OK) {
            curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
            curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after_s);
        }
        if (status / 100 == 2)
            return STEADY_SUCCEEDED;
        if (attempt == MAX_ATTEMPTS || (status / 100 == 4 && status != 429))
            return STEADY_FAILED;
        poll(NULL, 0, retry_after_s > 0 ? (int)retry_after_s * 1000 : delay_ms);
    }
}

static void *work(void *argument)
{
    struct queue *queue = argument;
    CURL *curl = curl_easy_init();
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    if (curl && headers) {
        curl_easy_setopt(curl, CURLOPT_URL, queue->url);
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
        curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
        curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
        curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)ATTEMPT_TIMEOUT_MS);
        curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, (curl_write_callback)discard);
        for (size_t i = queue->next++; i < ORDER_COUNT; i = queue->next++)
            queue->orders[i].outcome = pay(curl, &queue->orders[i]);
    }
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    return NULL;
}

bool pay_naively(const char *url, struct order *orders)
{
    struct queue queue = {.url = url, .orders = orders};
    pthread_t workers[ORDERS_AT_ONCE];
    size_t started = 0;
    if (curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK) {
        while (started < ORDERS_AT_ONCE &&
               pthread_create(&workers[started], NULL, work, &queue) == 0)
            started++;
        while (started > 0)
            pthread_join(workers[--started], NULL);
        curl_global_cleanup();
    }
    if (queue.next < ORDER_COUNT)
        (void)fputs("demo: libcurl or its threads could not start\n", stderr);
    return queue.next >= ORDER_COUNT;
}
