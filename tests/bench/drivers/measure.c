/* measure REPORT TIMES COMMAND...: runs a command that many times and reports what it cost.
 *
 * A child's peak memory includes its parent's at the fork, so the parent must be this small. REPORT
 * gets two JSON lines: the first child's id at once, and the totals at the end. */
#include <errno.h>
#include <error.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double seconds(struct timeval span)
{
    return (double)span.tv_sec + (double)span.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    FILE *report = argc > 3 ? fopen(argv[1], "we") : NULL;
    if (!report) {
        error(0, errno, "usage: measure REPORT TIMES COMMAND...");
        return EXIT_FAILURE;
    }
    const long times = strtol(argv[2], NULL, 10);
    const double start_s = now_s();
    int status = 0;
    for (long run = 0; run < times && status == 0; run++) {
        pid_t child = 0;
        const int failure = posix_spawnp(&child, argv[3], NULL, NULL, argv + 3, environ);
        if (failure)
            error(EXIT_FAILURE, failure, "%s", argv[3]);
        if (run == 0)
            dprintf(fileno(report), "{\"pid\": %d}\n", child);
        waitpid(child, &status, 0);
    }
    const double wall_s = now_s() - start_s;
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    (void)fprintf(report, "{\"wall_s\": %f, \"cpu_s\": %f, \"peak_mb\": %f, \"status\": %d}\n",
                  wall_s, seconds(usage.ru_utime) + seconds(usage.ru_stime),
                  (double)usage.ru_maxrss * 1024 / 1e6,
                  WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
    return fclose(report) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
