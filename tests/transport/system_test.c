/* A resolver that hangs or fails, and a wall clock that jumps. This program's own getaddrinfo and
 * clocks take the place of libc's, also for libcurl, so no name ever reaches a name server. */
#include "transport/trial.h"

#include <dlfcn.h>
#include <netdb.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static struct {
    atomic_int lookups;
    atomic_int error; /* or 0 */
    atomic_bool hangs;
} resolver;

static atomic_long wall_shift_s;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **addresses)
{
    (void)name;
    const bool hangs = resolver.hangs;
    const int error = resolver.error;
    resolver.lookups++;
    if (error)
        return error;
    if (hangs)
        pause();
    int (*real)(const char *, const char *, const struct addrinfo *, struct addrinfo **) = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "getaddrinfo");
    return real("127.0.0.1", service, hints, addresses);
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    const int status = (int)syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)
        now->tv_sec += wall_shift_s;
    return status;
}

time_t time(time_t *result)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (result)
        *result = now.tv_sec;
    return now.tv_sec;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static struct trial begin_by_name(const char *options)
{
    struct trial trial = trial_begin(SERVER({0}), "POST", options);
    char url[64];
    (void)snprintf(url, sizeof url, "http://payments.test%s",
                   strrchr(server_url(trial.server, "/"), ':'));
    steady_request_set_url(trial.request, url);
    return trial;
}

static const int resolver_errors[] = {EAI_AGAIN, EAI_NONAME};

TEST_EACH(a_failed_lookup_is_transient_and_sends_nothing, resolver_errors)
{
    resolver.error = resolver_errors[row];
    struct trial trial = begin_by_name("");
    trial_send(&trial);
    assert_ended(&trial, "failed attempts resolve 3");
    assert_received(&trial, 0);
    trial_end(&trial);
}

TEST(a_lookup_that_failed_for_the_moment_is_made_again)
{
    resolver.error = EAI_AGAIN;
    struct trial trial = begin_by_name("max-attempts=1");
    trial_send(&trial);
    resolver.error = 0;
    trial_send(&trial);
    assert_succeeded(&trial);
    trial_end(&trial);
}

static const struct {
    const char *options, *ending;
} hung_lookups[] = {
    {"deadline=50ms min-attempt-time=0", "failed deadline timeout *"},
    {"deadline=1h connect-timeout=20ms", "failed attempts @(timeout|resolve) 3"},
    {"deadline=1h attempt-timeout=20ms", "failed attempts timeout 3"},
};

TEST_EACH(a_lookup_that_never_returns_holds_up_neither_the_call_nor_the_client, hung_lookups)
{
    resolver.hangs = true;
    struct trial trial = begin_by_name(hung_lookups[row].options);
    trial_send(&trial);
    assert_ended(&trial, hung_lookups[row].ending);
    trial_end(&trial);
}

TEST(other_calls_go_on_beside_a_hung_lookup_and_it_can_be_cancelled)
{
    resolver.hangs = true;
    struct trial trial = begin_by_name("deadline=1h connect-timeout=none");
    trial_submit(&trial);
    while (resolver.lookups == 0)
        steady_client_run_once(trial.client, 1);
    steady_request_set_url(trial.request, server_url(trial.server, "/"));
    trial_send(&trial);
    assert_succeeded(&trial);
    steady_client_cancel_all(trial.client);
    steady_client_run(trial.client);
    assert_ended(&trial, "failed cancelled cancelled 1");
    trial_end(&trial);
}

static const long jumps_s[] = {-86400, 86400};

static struct step jump_and_fail(const struct http_request *request, size_t index, void *user)
{
    (void)request;
    wall_shift_s += *(const long *)user;
    return (struct step){.status = index < 2 ? 503 : 200, .delay_ms = 2};
}

TEST_EACH(a_wall_clock_that_jumps_moves_neither_a_wait_nor_the_deadline, jumps_s)
{
    long jump_s = jumps_s[row];
    struct trial trial =
        trial_begin(server_start_handler(jump_and_fail, &jump_s), "GET", "deadline=1h");
    trial_send(&trial);
    assert_ended(&trial, "succeeded done none 3");
    ck_assert_double_gt(steady_result_elapsed_ms(trial.result), 0);
    trial_end(&trial);
}

TEST(a_date_to_retry_at_is_read_on_the_wall_clock_as_it_is_now)
{
    static const time_t year_2000 = 946684800;
    struct trial trial = trial_begin(
        SERVER({.status = 503, .headers = "Retry-After: Sun, 02 Jan 2000 00:00:00 GMT\r\n"}), "GET",
        "");
    wall_shift_s = year_2000 - time(NULL);
    trial_send(&trial);
    assert_ended(&trial, "failed deadline none 1");
    ck_assert_double_eq_tol(steady_result_retry_after_ms(trial.result), 86400e3, 3600e3);
    trial_end(&trial);
}
