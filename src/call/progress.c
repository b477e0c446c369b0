#include "progress.h"

#include "../flags.h"
#include "../output.h"
#include "../say.h"

#include <stdio.h>

enum {
    AMOUNT_SIZE = 32
};

static const double pause_s = 0.2;

static const char *format_amount(double bytes, char text[AMOUNT_SIZE])
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT(units); unit++)
        bytes /= 1024;
    (void)snprintf(text, AMOUNT_SIZE, "%.*f %s", unit > 0 ? 1 : 0, bytes, units[unit]);
    return text;
}

void show_progress(bool uploading, int64_t done, int64_t total, void *user)
{
    struct progress *progress = user;
    const double now_s = monotonic_s();
    if (!progress->is_started || uploading != progress->uploading || done < progress->done)
        *progress = (struct progress){true, uploading, now_s, now_s, done, done};
    progress->done = done;
    if (now_s - progress->shown_s < pause_s)
        return;
    progress->shown_s = now_s;

    const double bytes_per_s =
        (double)(done - progress->started_at) / (now_s - progress->started_s);
    const char *verb = uploading ? "sent" : "received";
    char so_far[AMOUNT_SIZE];
    char speed[AMOUNT_SIZE];
    char whole[AMOUNT_SIZE];
    format_amount((double)done, so_far);
    format_amount(bytes_per_s, speed);
    if (total >= done && bytes_per_s > 0)
        say_in_passing("%s %s of %s (%d%%), %s/s, %.0f s left", verb, so_far,
                       format_amount((double)total, whole),
                       (int)(100 * (double)done / (double)total), speed,
                       (double)(total - done) / bytes_per_s);
    else
        say_in_passing("%s %s, %s/s", verb, so_far, speed);
}
