#include "os/fork.h"

#include <sys/mman.h>
#include <unistd.h>

bool sy_fork_mark_init(struct sy_fork_mark *mark)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    /* cppcheck-suppress invalidFunctionArg ; an anonymous mapping has no descriptor */
    void *page = mmap(NULL, sizeof *mark->page, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (page == MAP_FAILED) /* NOLINT(performance-no-int-to-ptr) */
        return false;
    mark->page = page;
    /* Some sandboxes refuse this, and a missed fork would repeat the parent's keys. */
    mark->is_wiped_on_fork = madvise(page, sizeof *mark->page, MADV_WIPEONFORK) == 0;
    sy_fork_mark_set(mark);
    return true;
}

void sy_fork_mark_free(struct sy_fork_mark *mark)
{
    if (mark->page)
        munmap(mark->page, sizeof *mark->page);
}

bool sy_fork_happened(const struct sy_fork_mark *mark)
{
    return mark->is_wiped_on_fork ? *mark->page == 0 : *mark->page != getpid();
}

void sy_fork_mark_set(struct sy_fork_mark *mark)
{
    *mark->page = getpid();
}
