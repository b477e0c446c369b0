#include "signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int caught;
static signal_fn *_Atomic reaction;
static void *_Atomic reaction_user;

static void handle(int number)
{
    (void)number;
    const int saved_errno = errno;
    caught++;
    signal_fn *react = reaction;
    if (react)
        react(reaction_user);
    errno = saved_errno;
}

void catch_signals(signal_fn *react, void *user)
{
    reaction = (signal_fn *)NULL;
    if (react) {
        reaction_user = user;
        reaction = react;
    }
    const struct sigaction action = {.sa_handler = handle};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup, a hang-up is to be outlived. */
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

int signals_caught(void)
{
    return caught;
}
