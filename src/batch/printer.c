#include "printer.h"

#include "../say.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void printer_start(struct printer *printer)
{
    struct stat status;
    const bool is_known = fstat(STDOUT_FILENO, &status) == 0;
    const bool is_terminal = isatty(STDOUT_FILENO);
    *printer = (struct printer){.may_block = !is_known || is_terminal || S_ISFIFO(status.st_mode) ||
                                             S_ISSOCK(status.st_mode),
                                .is_terminal = is_terminal};
}

size_t printer_backlog(const struct printer *printer)
{
    return printer->is_broken ? 0 : printer->text.length - printer->written;
}

void printer_give_up(struct printer *printer, int cause)
{
    if (!printer->is_broken)
        complain("cannot write the results to standard output: %s", strerror(cause));
    printer->is_broken = true;
}

/* O_NONBLOCK would also change the descriptor for the processes that share it, but a pipe that is
 * ready takes PIPE_BUF bytes at once. Stopping at a line's end keeps a killed run's lines whole. */
static size_t piece_length(const struct printer *printer, const char *start)
{
    const size_t backlog = printer_backlog(printer);
    if (!printer->may_block || backlog <= PIPE_BUF)
        return backlog;
    const char *newline = memrchr(start, '\n', PIPE_BUF);
    return newline ? (size_t)(newline + 1 - start) : PIPE_BUF;
}

void printer_write(struct printer *printer, int patience_ms)
{
    if (printer->text.failed)
        printer_give_up(printer, ENOMEM);
    while (printer_backlog(printer) > 0) {
        struct pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT};
        if (printer->may_block && poll(&output, 1, patience_ms) <= 0)
            break;
        if (printer->is_terminal)
            say_no_more();
        const char *start = printer->text.data + printer->written;
        const ssize_t count = write(STDOUT_FILENO, start, piece_length(printer, start));
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            printer_give_up(printer, errno);
        if (count <= 0)
            break;
        printer->written += (size_t)count;
    }
    const size_t backlog = printer_backlog(printer);
    if (printer->written >= backlog) {
        bytes_drop(&printer->text, printer->text.length - backlog);
        printer->written = 0;
    }
}
