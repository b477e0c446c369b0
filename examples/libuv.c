/* Fetches URLs side by side from a libuv loop: one poll handle and one timer drive the client.
 *
 *     libuv URL...
 */
#include <steady/steady.h>

#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

struct driver {
    steady_client *client;
    uv_poll_t readable;
    uv_timer_t timer;
    int successes;
};

static void step(struct driver *driver);

static void on_readable(uv_poll_t *handle, int status, int events)
{
    (void)status;
    (void)events;
    step(handle->data);
}

static void on_timer(uv_timer_t *handle)
{
    step(handle->data);
}

/* Tells the loop what the client waits for. Needed after every step and every submission. */
static void watch(struct driver *driver)
{
    const int timeout_ms = steady_client_timeout_ms(driver->client);
    uv_poll_start(&driver->readable, UV_READABLE, on_readable);
    if (timeout_ms < 0)
        uv_timer_stop(&driver->timer);
    else
        uv_timer_start(&driver->timer, on_timer, (uint64_t)timeout_ms, 0);
}

/* An idle client is not watched, so it does not keep the loop alive. */
static void step(struct driver *driver)
{
    if (steady_client_step(driver->client)) {
        watch(driver);
    } else {
        uv_poll_stop(&driver->readable);
        uv_timer_stop(&driver->timer);
    }
}

static void on_fetched(const steady_result *result, void *user)
{
    struct driver *driver = user;
    if (steady_result_outcome(result) == STEADY_SUCCEEDED)
        driver->successes++;
    printf("%d %s\n", steady_result_status(result), steady_result_message(result));
}

static void fetch(struct driver *driver, const char *url)
{
    steady_request *request = steady_request_new("GET", url);
    if (steady_client_submit(driver->client, request, on_fetched, driver))
        watch(driver);
    steady_request_free(request);
}

int main(int argc, char **argv)
{
    uv_loop_t *loop = uv_default_loop();
    struct driver driver = {.client = steady_client_new(NULL, NULL)};
    if (!loop || !driver.client ||
        uv_poll_init(loop, &driver.readable, steady_client_fd(driver.client)) != 0) {
        steady_client_free(driver.client);
        return EXIT_FAILURE;
    }
    uv_timer_init(loop, &driver.timer);
    driver.readable.data = &driver;
    driver.timer.data = &driver;

    for (int i = 1; i < argc; i++)
        fetch(&driver, argv[i]);
    uv_run(loop, UV_RUN_DEFAULT);

    /* The loop lets go of the descriptor before the client closes it. */
    uv_close((uv_handle_t *)&driver.readable, NULL);
    uv_close((uv_handle_t *)&driver.timer, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
    steady_client_free(driver.client);
    return driver.successes == argc - 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
