/* The demo's payment server as a program: prints its URL, and serves until it is interrupted. */
#include "loopback/payments.h"

#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: payment-server [OPTION]...\n"
    "Serves POST /charges with a body like {\"order\": \"order-7\"}, and GET /ledger.\n\n"
    "  --port N          listen on this port of 127.0.0.1, not on a free one\n"
    "  --faults PERCENT  drop the reply after charging, reset, or answer 429 or 503\n"
    "  --stalls          let a fault also be a charge that is never answered\n"
    "  --seed N          choose which requests meet a fault\n"
    "  --delay-ms N      wait between a charge and its reply\n"
    "  --no-dedupe       ignore Idempotency-Key\n"
    "  --down            answer every charge with 503\n";

static const struct option flags[] = {
    {"port", required_argument, NULL, 'p'},
    {"faults", required_argument, NULL, 'f'},
    {"stalls", no_argument, NULL, 't'},
    {"seed", required_argument, NULL, 's'},
    {"delay-ms", required_argument, NULL, 'w'},
    {"no-dedupe", no_argument, NULL, 'n'},
    {"down", no_argument, NULL, 'd'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static unsigned number(const char *text, unsigned most)
{
    char *end = NULL;
    const unsigned long value = strtoul(text, &end, 10);
    if (end == text || *end != '\0' || value > most) {
        (void)fprintf(stderr, "payment-server: \"%s\" is not a number from 0 to %u\n", text, most);
        exit(2);
    }
    return (unsigned)value;
}

static struct payments_settings read_flags(int argc, char **argv)
{
    struct payments_settings settings = {.dedupes = true};
    for (int flag = 0; (flag = getopt_long(argc, argv, "-", flags, NULL)) != -1;) {
        switch (flag) {
        case 'p':
            settings.port = (uint16_t)number(optarg, UINT16_MAX);
            break;
        case 'f':
            settings.fault_percent = number(optarg, 100);
            break;
        case 't':
            settings.stalls = true;
            break;
        case 's':
            settings.seed = number(optarg, UINT_MAX);
            break;
        case 'w':
            settings.delay_ms = (int)number(optarg, INT_MAX);
            break;
        case 'n':
            settings.dedupes = false;
            break;
        case 'd':
            settings.is_down = true;
            break;
        default:
            (void)fputs(usage, flag == 'h' ? stdout : stderr);
            exit(flag == 'h' ? EXIT_SUCCESS : 2);
        }
    }
    return settings;
}

int main(int argc, char **argv)
{
    const struct payments_settings settings = read_flags(argc, argv);
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);

    struct payments *payments = payments_start(&settings);
    if (!payments) {
        perror("payment-server");
        return EXIT_FAILURE;
    }
    puts(payments_url(payments));
    (void)fflush(stdout);
    int ending = 0;
    sigwait(&endings, &ending);
    payments_stop(payments);
    return EXIT_SUCCESS;
}
