/* A payment that is redirected before the charge, and whose receipt takes more work after it. */
#include "allocation/shop.h"
#include "allocation/sweep.h"
#include "support/disk.h"
#include "support/pack.h"

#include <stdatomic.h>
#include <string.h>

struct till {
    atomic_int charges;
    struct step charged;
};

static struct step serve(const struct http_request *request, size_t index, void *user)
{
    (void)index;
    struct till *till = user;
    if (strcmp(request->target, "/receipt") == 0)
        return (struct step){.body = "paid"};
    if (strcmp(request->target, "/pay") != 0)
        return (struct step){.status = 307, .headers = "Location: /pay\r\n"};
    till->charges++;
    return till->charged;
}

static long pay(struct shortage shortage, struct step charged, const char *file)
{
    struct till till = {.charged = charged};
    struct server *server = server_start_handler(serve, &till);
    steady_client *client = shop_client(NULL, server_url(server, ""));
    steady_request *request = steady_request_new("POST", "/");
    steady_request_set_option(request, "follow-redirects", "true");
    steady_request_set_option(request, "compressed", "true");
    if (file) {
        disk_write_text(file, "old");
        steady_request_set_output_file(request, file);
    }

    shortage.spares_other_threads = true;
    shortage_begin(shortage);
    steady_result *result = steady_client_send(client, request);
    const long count = shortage_end();

    steady_client_free(client);
    server_stop(server);
    const steady_outcome outcome = steady_result_outcome(result);
    expect(till.charges <= (outcome != STEADY_FAILED) && *steady_result_message(result));
    expect(count == shortage.nth || outcome == STEADY_SUCCEEDED);
    if (file)
        assert_file_text(file, outcome == STEADY_SUCCEEDED ? "paid" : "old");
    else if (outcome == STEADY_SUCCEEDED)
        expect(strcmp(steady_result_body(result, NULL), "paid") == 0);
    steady_result_free(result);
    steady_request_free(request);
    return count;
}

static long fetch_the_receipt(struct shortage shortage)
{
    return pay(shortage, (struct step){.status = 303, .headers = "Location: /receipt\r\n"}, NULL);
}

static long unpack_the_receipt(struct shortage shortage)
{
    struct sy_buffer packed = {0};
    pack_stream(&packed, PACK_GZIP, "paid", strlen("paid"));
    const struct step charged = {
        .headers = "Content-Encoding: gzip\r\n", .body = packed.bytes, .length = packed.length};
    const long count = pay(shortage, charged, "out");
    sy_buffer_free(&packed);
    return count;
}

TEST(a_payment_whose_receipt_is_elsewhere_ends_truthfully)
{
    sweep(fetch_the_receipt, false, 1);
}

TEST(a_payment_whose_receipt_is_unpacked_to_a_file_ends_truthfully)
{
    sweep(unpack_the_receipt, false, 1);
}
