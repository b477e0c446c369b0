"""The examples that read event streams, against servers that go wrong, and a pause over HTTP/2."""
import json
import os

from interop import need_example
from nginx import Nginx
from recipes import RecipeCase
from support import SOURCE
from support.server import Server, drop, hang, raw, reply, reset

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"

# Puts a program's client on a mock. The server has 1,500 events, one a minute, and ends a stream
# after three, in turn cleanly, with a cut, or in silence. It is down for 20 minutes of each 3 hours.
ON_A_MOCK = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <steady/steady.h>
static void serve(const steady_outgoing *request, steady_mock_step *step, void *mock)
{
    static int attempts;
    const char *last = steady_headers_get(steady_outgoing_headers(request), "Last-Event-ID");
    const int id = last ? atoi(last) : 0, minutes = (int)(steady_mock_now_ms(mock) / 60000);
    const int turn = attempts++ % 3;
    char text[64];
    if (minutes % 180 >= 160) {
        steady_mock_step_reply(step, 503, NULL, 0);
        if (turn > 0)
            steady_mock_step_fail(step, turn == 1 ? STEADY_MOCK_REFUSE : STEADY_MOCK_HANG);
    } else if (id == 1500) {
        printf("%d %d\n", minutes / 60, attempts);
        steady_mock_step_reply(step, 204, NULL, 0);
    } else {
        steady_mock_step_header(step, "Content-Type", "text/event-stream");
        for (int n = id + 1; n <= id + 3; n++)
            steady_mock_step_piece(step, 60000, text, sprintf(text, "id: %d\ndata: a\n\n", n));
        if (turn > 0) {
            steady_mock_step_piece(step, 0, "id: 9999\ndata: a\n", 17);
            steady_mock_step_fail(step, turn == 1 ? STEADY_MOCK_TRUNCATE : STEADY_MOCK_HANG);
        }
    }
}
static steady_client *on_a_mock(steady_options *options, steady_error **error)
{
    steady_mock *mock = steady_mock_new(1);
    steady_mock_set_handler(mock, serve, mock);
    steady_options_set_mock(options, mock);
    steady_mock_free(mock);
    return steady_client_new(options, error);
}
#define steady_client_new on_a_mock
"""

# Pauses a download at its first bytes, makes other calls to the origin, and then lets it finish.
PAUSED_DOWNLOAD = r"""
#include <stdio.h>
#include <steady/steady.h>
#include <sys/resource.h>
static size_t total;
static bool take(const void *bytes, size_t length, void *flow)
{
    if (total == 0)
        steady_flow_pause(flow);
    total += length;
    return bytes;
}
static long peak_mb(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss / 1024;
}
int main(int argc, char **argv)
{
    steady_options *options = steady_options_new();
    steady_options_set(options, "base-url", argv[1]);
    steady_options_set(options, "cacert", argv[argc - 1]);
    steady_options_set(options, "max-attempts", "1");
    steady_client *client = steady_client_new(options, NULL);
    steady_flow *flow = steady_flow_new(client);
    steady_request *large = steady_request_new("GET", "/large");
    steady_request *small = steady_request_new("GET", "/about");
    steady_request_set_flow(large, flow);
    steady_request_set_output(large, take, flow);
    steady_result_free(steady_client_send(client, small));
    const long before_mb = peak_mb();
    steady_client_submit(client, large, NULL, NULL);
    while (total == 0 && steady_client_run_once(client, -1)) {}
    const size_t at_pause = total;
    int answers = 0;
    for (int i = 0; i < 100; i++) {
        steady_result *result = steady_client_send(client, small);
        answers += steady_result_attempt_count(result) == 1 && steady_result_status(result) == 200;
        steady_result_free(result);
        steady_client_run_once(client, 2);
    }
    printf("%d %zu %ld ", answers, total - at_pause, peak_mb() - before_mb);
    steady_flow_resume(flow);
    steady_client_run(client);
    printf("%zu", total);
    steady_request_free(large), steady_request_free(small), steady_flow_free(flow);
    steady_client_free(client), steady_options_free(options);
}
"""


def token(text):
    return b"data: %s\n\n" % json.dumps({"choices": [{"delta": {"content": text}}]}).encode()


class Tokens(RecipeCase):
    def ask(self, *steps, status=0):
        with Server(*steps) as server:
            output = self.run_program(need_example("tokens"), server.url(), "{}", status=status,
                                      env={"API_KEY": "sesame"})
        return output.decode(), len(server.requests)

    def test_a_refusal_is_waited_out_and_the_reply_ends_at_its_mark(self):
        whole = raw(HEAD + token(None) + token("Caf\xe9") + token("\n") + b"data: [DONE]\n\n", hang)
        self.assertEqual(self.ask(reply(429, headers={"Retry-After": "0"}), whole), ("Caf\xe9\n", 2))

    def test_a_reply_that_breaks_off_is_no_success_and_is_not_asked_for_again(self):
        for rest in (b"", b"data: {", b'event: error\ndata: overloaded\n\ndata: [DONE]\n\n',
                     b'data: {"error": {"type": "overloaded"}}\n\ndata: [DONE]\n\n'):
            with self.subTest(rest):
                self.assertEqual(self.ask(raw(HEAD + token("Ca") + rest), status=3), ("Ca", 1))

    def test_an_error_status_fails(self):
        self.assertEqual(self.ask(reply(401), status=1), ("", 1))


class Watch(RecipeCase):
    def test_it_goes_on_from_the_last_id_until_it_is_refused(self):
        with Server(raw(HEAD + b"id: 8\ndata: a\n\nid: 9\ndata: "), reset, drop,
                    raw(HEAD + b"id: 9\nevent: put\ndata: b\n\n"), reply(410)) as server:
            output = self.run_program(need_example("watch"), server.url(), "7", status=1)
        self.assertEqual(output, b"8 message a\n9 put b\n")
        self.assertEqual([r.headers["Last-Event-ID"] for r in server.requests], list("78889"))

    def test_it_misses_nothing_in_a_day_of_cuts_and_outages(self):
        watch = self.build(ON_A_MOCK + (SOURCE / "examples/watch.c").read_text(), detours=False)
        *events, totals = watch("http://watch.example/").splitlines()
        self.assertEqual(events, [f"{n} message a" for n in range(1, 1501)])
        hours, attempts = map(int, totals.split())
        self.assertGreaterEqual(hours, 25)
        outage_minutes = hours // 3 * 20
        self.assertLess(attempts - 501, 6 * outage_minutes)


class Pause(RecipeCase):
    def test_over_http_2_it_holds_up_no_other_call_and_takes_bounded_memory(self):
        nginx, size = Nginx(), 200_000_000
        with open(nginx.files / "large", "wb") as file:
            file.truncate(size)
        output = self.build(PAUSED_DOWNLOAD, detours=False)(nginx.https, nginx.ca)
        answers, meanwhile, growth_mb, total = map(int, output.split())
        self.assertEqual((answers, meanwhile, total), (100, 0, size))
        if "-fsanitize" not in os.environ["EXAMPLE_CC"]:  # whose own memory would be measured
            self.assertLess(growth_mb, 2 * 32)  # libcurl's window, in a buffer that doubles
