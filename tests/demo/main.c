/* Pays the same orders with and without libsteady, and lets the server's ledger judge. */
#include "demo/orders.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    FAULT_PERCENT = 10,
    SEED = 1
};

static bool show_faults(void)
{
    const struct payments_settings faulty = {
        .dedupes = true, .fault_percent = FAULT_PERCENT, .stalls = true, .seed = SEED};
    struct payments_settings ignoring_keys = faulty;
    ignoring_keys.dedupes = false;

    printf("Paying %d orders at a server on loopback. For %d%% of requests it drops the reply\n"
           "after charging, stalls, resets the connection, or answers 429 or 503.\n\n",
           ORDER_COUNT, FAULT_PERCENT);
    print_headings();
    return print_run("naive retry loop", pay_naively, &faulty) &&
           print_run("libsteady", pay_steadily, &faulty) &&
           print_run("libsteady, keys not honoured", pay_steadily_untold, &ignoring_keys);
}

static bool show_outage(void)
{
    const struct payments_settings down = {.dedupes = true, .is_down = true};
    printf("\nNow the server is down, and answers 503 to everything. Each retry adds to its load.\n"
           "A proxy can send 503 after a charge went through, so libsteady says unknown.\n\n");
    print_headings();
    return print_run("naive retry loop", pay_naively, &down) &&
           print_run("libsteady", pay_steadily, &down);
}

int main(void)
{
    if (!show_faults() || !show_outage())
        return EXIT_FAILURE;
    puts(
        "\nPaid, charged twice and requests come from the server's ledger. Failed and unknown are\n"
        "what the client reported, and misreported counts the reports that the ledger disproves.");
    return EXIT_SUCCESS;
}
