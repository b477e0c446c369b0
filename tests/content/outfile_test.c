#include "os/outfile.h"

#include "base/common.h"
#include "support/disk.h"
#include "support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <steady/error.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool never_wait(void *user)
{
    (void)user;
    return false;
}

static struct sy_outfile *begin(const char *path, const char *text)
{
    disk_enter();
    struct sy_outfile *file = sy_outfile_open(path, never_wait, NULL, NULL);
    ck_assert_ptr_nonnull(file);
    ck_assert(sy_outfile_write(file, text, strlen(text), NULL));
    return file;
}

static void commit(struct sy_outfile *file)
{
    ck_assert(sy_outfile_commit(file, NULL));
    sy_outfile_close(file);
}

static mode_t mode_of(const char *path)
{
    struct stat status;
    ck_assert_int_eq(lstat(path, &status), 0);
    return status.st_mode;
}

TEST(a_new_file_appears_only_on_commit_under_the_umask)
{
    umask(027);
    struct sy_outfile *file = begin("out", "new");
    ck_assert_int_ne(access("out", F_OK), 0);
    commit(file);
    assert_file_text("out", "new");
    ck_assert_uint_eq(mode_of("out"), S_IFREG | 0640);
    ck_assert_uint_eq(disk_entry_count(), 1);
}

TEST(an_old_file_is_replaced_in_one_step_and_keeps_its_mode)
{
    chmod(disk_write_text("out", "old"), 0751);
    const int reader = open("out", O_RDONLY | O_CLOEXEC);
    commit(begin("out", "newer"));
    assert_file_text("out", "newer");
    ck_assert_uint_eq(mode_of("out"), S_IFREG | 0751);
    char seen[8] = "";
    ck_assert_int_eq(read(reader, seen, sizeof seen), 3);
    ck_assert_str_eq(seen, "old");
    close(reader);
}

TEST(without_a_commit_nothing_changes)
{
    sy_outfile_close(begin(disk_write_text("out", "old"), "new"));
    assert_file_text("out", "old");
    ck_assert_uint_eq(disk_entry_count(), 1);
}

TEST(a_killed_process_leaves_no_temporary_file)
{
    disk_write_text("out", "old");
    const int probe = open(".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    const pid_t child = fork();
    if (child == 0 && sy_outfile_open("out", never_wait, NULL, NULL))
        (void)raise(SIGKILL);
    int status = 0;
    ck_assert(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
    assert_file_text("out", "old");
    ck_assert_uint_eq(disk_entry_count(), probe >= 0 ? 1 : 2);
    close(probe);
}

TEST(symbolic_links_stay_and_lead_to_the_new_contents)
{
    disk_enter();
    ck_assert(mkdir("in", 0700) == 0 && symlink("in/hop", "out") == 0 &&
              symlink("real", "in/hop") == 0);
    commit(begin("out", "made"));
    assert_file_text("in/real", "made");
    commit(begin("out", "replaced"));
    assert_file_text("in/real", "replaced");
    ck_assert(S_ISLNK(mode_of("out")) && S_ISLNK(mode_of("in/hop")));
}

TEST(hard_links_see_the_new_contents)
{
    ck_assert_int_eq(link(disk_write_text("out", "old and long"), "twin"), 0);
    struct sy_outfile *file = begin("out", "new");
    assert_file_text("twin", "old and long");
    commit(file);
    assert_file_text("twin", "new");
    assert_file_text("out", "new");
    ck_assert_uint_eq(disk_entry_count(), 2);
}

TEST(the_folder_is_the_one_at_the_time_of_opening)
{
    struct sy_outfile *file = begin("out", "new");
    ck_assert(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
    commit(file);
    assert_file_text("out", "new");
}

TEST(writes_of_any_size_arrive_in_order_after_a_restart)
{
    const size_t length = 900000;
    char *bytes = random_bytes(length);
    struct sy_outfile *file = begin("out", "discarded");
    ck_assert(sy_outfile_write(file, bytes + 1, length - 1, NULL) && sy_outfile_restart(file));
    for (size_t done = 0, piece = 0; done < length / 2; done += piece) {
        piece = 1 + test_random_below(length / 2 - done);
        ck_assert(sy_outfile_write(file, bytes + done, piece, NULL));
    }
    commit(file);
    assert_file_holds("out", bytes, length / 2);
    free(bytes);
}

TEST(a_pipe_is_written_to_and_its_closing_is_an_error_not_a_signal)
{
    disk_enter();
    ck_assert_int_eq(mkfifo("out", 0600), 0);
    const int reader = open("out", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct sy_outfile *file = begin("out", "abc");
    char seen[8];
    ck_assert_int_eq(read(reader, seen, sizeof seen), 3);
    ck_assert(!sy_outfile_restart(file));
    close(reader);
    steady_error *error = NULL;
    ck_assert(!sy_outfile_write(file, "d", 1, &error));
    assert_contains(steady_error_message(error), "\"out\": Broken pipe");
    steady_error_free(error);
    commit(file);
    ck_assert(S_ISFIFO(mode_of("out")));
}

static bool start_reading(void *fd)
{
    *(int *)fd = open("out", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return true;
}

TEST(a_pipes_reader_may_come_late)
{
    disk_enter();
    ck_assert_int_eq(mkfifo("out", 0600), 0);
    int reader = -1;
    struct sy_outfile *file = sy_outfile_open("out", start_reading, &reader, NULL);
    ck_assert(file && reader >= 0);
    sy_outfile_close(file);
    close(reader);
}

TEST(a_file_behind_one_of_our_descriptors_is_written_to_in_place)
{
    const int fd = open(disk_write_text("log", "before "), O_WRONLY | O_APPEND | O_CLOEXEC);
    char path[32];
    (void)snprintf(path, sizeof path, "/dev/fd/%d", fd);
    commit(begin(path, "body"));
    ck_assert_int_eq(write(fd, " after", 6), 6);
    assert_file_text("log", "before body after");
    close(fd);
}

TEST(an_unwritable_output_is_named_on_opening)
{
    static const char *const paths[] = {"", ".", "missing/out", "file/out", "new/", "loop"};
    disk_write_text("file", "");
    ck_assert_int_eq(symlink("loop", "loop"), 0);
    for (size_t i = 0; i < SY_COUNT(paths); i++) {
        steady_error *error = NULL;
        ck_assert_ptr_null(sy_outfile_open(paths[i], never_wait, NULL, &error));
        ck_assert_int_eq(steady_error_fault(error), STEADY_FAULT_INVALID);
        assert_contains(steady_error_message(error), paths[i]);
        steady_error_free(error);
    }
    ck_assert_uint_eq(disk_entry_count(), 2);
}

TEST(a_read_only_file_is_replaced_only_by_one_who_could_write_it)
{
    chmod(disk_write_text("out", "old"), 0400);
    struct sy_outfile *file = sy_outfile_open("out", never_wait, NULL, NULL);
    ck_assert((file != NULL) == (access("out", W_OK) == 0));
    sy_outfile_close(file);
}
