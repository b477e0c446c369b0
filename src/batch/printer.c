#include "printer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool printer_open(struct printer *printer, int fd)
{
    struct stat status;
    const bool is_known = fstat(fd, &status) == 0;
    *printer = (struct printer){.fd = fd,
                                .may_block = !is_known || isatty(fd) || S_ISFIFO(status.st_mode) ||
                                             S_ISSOCK(status.st_mode)};
    /* A terminal that is ready may have room for less than a line. */
    char terminal[PATH_MAX] = "";
    const int own = ttyname_r(fd, terminal, sizeof terminal) == 0
                        ? open(terminal, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
                        : -1;
    printer->owns_fd = own >= 0;
    printer->fd = own >= 0 ? own : fd;
    printer->stream = open_memstream(&printer->text, &printer->length);
    return printer->stream != NULL;
}

void printer_close(struct printer *printer)
{
    if (printer->stream)
        (void)fclose(printer->stream);
    if (printer->owns_fd)
        close(printer->fd);
    free(printer->text);
}

size_t printer_backlog(struct printer *printer)
{
    if (fflush(printer->stream) != 0 && !printer->error)
        printer->error = ENOMEM;
    if (printer->error)
        (void)fseek(printer->stream, 0, SEEK_SET);
    return printer->error ? 0 : printer->length;
}

/* O_NONBLOCK would also change the descriptor for the processes that share it, but a pipe that is
 * ready takes PIPE_BUF bytes at once. Stopping at a line's end keeps a killed run's lines whole. */
static size_t piece_length(const struct printer *printer, const char *start)
{
    const size_t left = printer->length - printer->written;
    if (!printer->may_block || left <= PIPE_BUF)
        return left;
    const char *newline = memrchr(start, '\n', PIPE_BUF);
    return newline ? (size_t)(newline + 1 - start) : PIPE_BUF;
}

void printer_write(struct printer *printer)
{
    if (printer_backlog(printer) == 0)
        return;
    while (printer->written < printer->length) {
        struct pollfd output = {.fd = printer->fd, .events = POLLOUT};
        if (printer->may_block && poll(&output, 1, 0) <= 0)
            return;
        const char *start = printer->text + printer->written;
        const ssize_t count = write(printer->fd, start, piece_length(printer, start));
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            printer->error = errno;
        if (count <= 0)
            return;
        printer->written += (size_t)count;
    }
    (void)fseek(printer->stream, 0, SEEK_SET);
    printer->written = 0;
}
