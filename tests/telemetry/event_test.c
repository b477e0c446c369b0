#include "base/buffer.h"
#include "telemetry/support.h"

#include <string.h>

static void log_line(const steady_event *event, void *log)
{
    char line[4096];
    char start[8];
    const size_t length = steady_event_format(event, line, sizeof line);
    ck_assert_uint_eq(length, strlen(line));
    ck_assert_uint_eq(steady_event_format(event, NULL, 0), length);
    ck_assert_uint_eq(steady_event_format(event, start, sizeof start), length);
    ck_assert_str_eq(start, "call 1:");
    ck_assert_ptr_null(strpbrk(line, "\r\n\x1B"));
    sy_buffer_printf(log, "%s\n", line);
}

TEST(the_log_tells_a_calls_story_without_its_secrets)
{
    struct rig rig = rig_new();
    struct sy_buffer log = {0};
    steady_options_set_event_callback(rig.options, log_line, &log);
    steady_mock_step_fail(rig_reply(&rig, 200), STEADY_MOCK_REFUSE);
    steady_mock_step_header(rig_reply(&rig, 503), "Retry-After", "2");
    rig_reply(&rig, 200);
    rig_send(&rig, steady_request_new("GET", "https://me:hunter2@api.example/a?key=hunter2"));

    const char *text = sy_buffer_text(&log);
    assert_contains(text, "call 1: attempt 1: GET https://api.example/a?key=");
    assert_contains(text, ", unsent: ");
    assert_contains(text, "call 1: waiting 100 ms: backing off before a retry\n");
    assert_contains(text, "call 1: attempt 2: answered 503 after 20 ms\ncall 1: waiting 2");
    assert_contains(text, " s: the server asked for it (Retry-After)\n");
    assert_contains(text, "call 1: attempt 3: answered 200 after 20 ms\ncall 1: succeeded");
    ck_assert_ptr_null(strstr(text, "hunter2"));
    sy_buffer_free(&log);
    rig_free(&rig);
}

static steady_work_status fail_noisily(steady_work *work, void *user)
{
    (void)user;
    steady_work_set_detail(work, "dead\r\nlock\x1B[2J");
    return STEADY_WORK_FAILED;
}

TEST(work_is_logged_on_single_lines)
{
    struct rig rig = rig_new();
    struct sy_buffer log = {0};
    steady_options_set_event_callback(rig.options, log_line, &log);
    rig_send(&rig, steady_request_new_work("ledger", fail_noisily, NULL));
    assert_contains(sy_buffer_text(&log), "call 1: attempt 1: ledger\n");
    assert_contains(sy_buffer_text(&log), "dead  lock?[2J\n");
    sy_buffer_free(&log);
    rig_free(&rig);
}
