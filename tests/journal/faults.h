/* A disk that goes wrong on demand. Linking this in replaces the calls that SQLite writes and syncs
 * with. No sync reaches the real disk, since no test turns off the machine. */
#ifndef TESTS_JOURNAL_FAULTS_H
#define TESTS_JOURNAL_FAULTS_H

#include <stdatomic.h>
#include <stdbool.h>

struct faults {
    atomic_int writes;
    atomic_int syncs;
    /* Each counts down, and acts on reaching 0. */
    atomic_int writes_until_full; /* that write is cut short, and all later ones fail */
    atomic_int syncs_until_error; /* that sync alone fails */
    atomic_int calls_until_kill;  /* SIGKILL, half-way through a write or before a sync */
    atomic_bool is_full;
    atomic_bool stalls_syncs; /* until it is set back */
    atomic_bool is_stalled;   /* a sync is waiting for that */
    atomic_bool keeps_synced; /* a sync copies FILE to FILE.synced: what a power cut would leave */
};

extern struct faults faults;

#endif
