/* The files: their lock, their privacy, their format, and those that are refused. */
#include "rig.h"

#include "support/disk.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *open_refusal(const char *path, unsigned flags)
{
    steady_error *error = NULL;
    ck_assert_ptr_null(steady_journal_open(path, rig.client, flags, &error));
    const char *message = message_of(error);
    assert_contains(message, path);
    return message;
}

static void assert_refused_untouched(const char *cause)
{
    const size_t files = disk_entry_count();
    size_t lengths[2];
    char *before = read_file("", &lengths[0]);
    assert_contains(open_refusal(rig.path, STEADY_JOURNAL_CREATE), cause);
    assert_contains(open_refusal(rig.path, STEADY_JOURNAL_READ_ONLY), cause);
    char *after = read_file("", &lengths[1]);
    ck_assert(lengths[0] == lengths[1] && memcmp(before, after, lengths[0]) == 0);
    ck_assert_uint_eq(disk_entry_count(), files);
    free(before);
    free(after);
}

static void make_journal(void)
{
    START(0, NULL);
    pay("order-1", 201);
    rig_stop();
}

static bool visit(const steady_entry *entry, void *user)
{
    note_entry(entry, user);
    return true;
}

TEST(a_journal_in_use_is_refused_under_any_name_but_can_be_read)
{
    char other[sizeof rig.path + 8];
    START(0, NULL);
    pay("a", 201);
    (void)snprintf(other, sizeof other, "%s.link", rig.path);
    ck_assert_int_eq(link(rig.path, other), 0);
    assert_contains(open_refusal(rig.path, 0), "in use");
    assert_contains(open_refusal(other, 0), "in use");
    ck_assert_ptr_null(steady_journal_open(other, NULL, 0, NULL));
    steady_journal *reader = steady_journal_open(rig.path, NULL, STEADY_JOURNAL_READ_ONLY, NULL);
    ck_assert(steady_journal_list(reader, visit, NULL, NULL));
    ck_assert_uint_eq(entry_count(), 2);
    ck_assert(!steady_journal_acknowledge(reader, "a", NULL));
    steady_journal_close(reader);
    rig_stop();
}

TEST(a_forked_child_cannot_send_and_leaves_the_lock_alone)
{
    START(0, NULL);
    steady_request *request = charge("a");
    const pid_t child = fork();
    if (child == 0) {
        const bool is_accepted = steady_journal_submit(rig.journal, "a", request, NULL, NULL, NULL);
        steady_journal_close(rig.journal);
        _exit(is_accepted ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    int status = -1;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    assert_contains(open_refusal(rig.path, 0), "in use");
    submit("a", request);
    steady_client_run(rig.client);
    ck_assert_str_eq(latest("outcome"), "succeeded");
    rig_stop();
}

static const bool existed[] = {false, true};

TEST_EACH(the_files_are_private_whatever_the_umask, existed)
{
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    umask(0);
    if (existed[row])
        write_file("", "", 0);
    START(0, NULL);
    pay("a", 201);
    for (size_t i = 0; i < 3; i++) {
        char path[sizeof rig.path + 8];
        struct stat status;
        (void)snprintf(path, sizeof path, "%s%s", rig.path, suffixes[i]);
        ck_assert_int_eq(stat(path, &status), 0);
        ck_assert_uint_eq(status.st_mode & 0777, 0600);
    }
    rig_stop();
}

TEST(a_closed_journal_is_one_file_and_looking_adds_none)
{
    make_journal();
    ck_assert_uint_eq(disk_entry_count(), 1);
    steady_journal *reader = steady_journal_open(rig.path, NULL, STEADY_JOURNAL_READ_ONLY, NULL);
    ck_assert(steady_journal_list(reader, visit, NULL, NULL));
    steady_journal_close(reader);
    ck_assert_uint_eq(disk_entry_count(), 1);
}

TEST(looking_at_an_empty_file_leaves_it_empty)
{
    write_file("", "", 0);
    steady_journal *reader = steady_journal_open(rig.path, NULL, STEADY_JOURNAL_READ_ONLY, NULL);
    ck_assert(steady_journal_list(reader, visit, NULL, NULL));
    steady_journal_close(reader);
    ck_assert(entry_count() == 0 && !is_on_disk("SQLite"));
}

TEST(what_is_missing_or_no_regular_file_is_refused)
{
    disk_enter();
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    assert_contains(open_refusal("absent", 0), "No such file");
    assert_contains(open_refusal("absent/journal", STEADY_JOURNAL_CREATE), "No such file");
    assert_contains(open_refusal("pipe", STEADY_JOURNAL_CREATE), "not a regular file");
    assert_contains(open_refusal(test_folder(), STEADY_JOURNAL_CREATE), "not a regular file");
}

TEST(a_name_that_is_special_to_sqlite_is_an_ordinary_file)
{
    struct stat status;
    disk_enter();
    steady_journal_close(steady_journal_open(":memory:", NULL, STEADY_JOURNAL_CREATE, NULL));
    ck_assert(stat(":memory:", &status) == 0 && status.st_size > 0);
}

static const char *const foreign[] = {"\n", "{\"url\":\"http://shop.test/\"}\n", NULL};

TEST_EACH(a_foreign_file_is_refused_untouched, foreign)
{
    if (foreign[row])
        write_file("", foreign[row], strlen(foreign[row]));
    else
        edit("PRAGMA user_version = 1; CREATE TABLE calls (id)");
    assert_refused_untouched("not a steady journal");
}

TEST(a_newer_journal_is_refused_untouched)
{
    make_journal();
    edit("PRAGMA user_version = 3");
    assert_refused_untouched("version 3, which is newer");
}

enum {
    PAGE_BYTES = 16384
};

enum {
    CUT_SHORT,
    PAGE_OF_JUNK,
    ID_IN_INDEX,
    DAMAGES
};

TEST_ROWS(a_damaged_journal_is_refused_untouched, DAMAGES)
{
    make_journal();
    size_t length = 0;
    char *bytes = read_file("", &length);
    if (row == CUT_SHORT)
        length /= 2;
    if (row == PAGE_OF_JUNK)
        memset(bytes + length - PAGE_BYTES, 'x', PAGE_BYTES);
    if (row == ID_IN_INDEX) {
        const char *in_table = memmem(bytes, length, "order-1", 7);
        char *in_index =
            memmem(in_table + 1, length - (size_t)(in_table + 1 - bytes), "order-1", 7);
        in_index[6] = '2';
    }
    write_file("", bytes, length);
    free(bytes);
    assert_refused_untouched("damaged");
}

static const char *const edits[] = {"UPDATE calls SET outcome = 1, finished = 0",
                                    "UPDATE calls SET key = 'other'", "UPDATE runs SET body = 'x'"};

TEST_EACH(a_damaged_value_is_noticed_before_it_is_acted_on, edits)
{
    make_journal();
    edit(edits[row]);
    START(STEADY_JOURNAL_RESEND, NULL);
    assert_contains(refusal("order-1", charge("order-1")), "damaged");
    rig_stop();
}

static const char *const separated[] = {"-wal", ""};

TEST_EACH(after_a_crash_neither_the_file_nor_its_log_passes_for_the_journal, separated)
{
    char path[sizeof rig.path + 8];
    make_journal();
    START(0, NULL);
    pay("order-2", 201);
    rig_crash();
    (void)snprintf(path, sizeof path, "%s%s", rig.path, separated[row]);
    ck_assert_int_eq(unlink(path), 0);
    assert_refused_untouched("journal-wal");
}

static const bool writes_later[] = {false, true};

TEST_EACH(a_log_from_before_the_file_was_closed_never_rolls_it_back, writes_later)
{
    START(0, NULL);
    pay("order-1", 201);
    size_t length = 0;
    char *log = read_file("-wal", &length);
    pay("order-2", 201);
    /* A run that only folds a crashed one's log in must outdate it too. */
    rig_crash();
    START(0, NULL);
    if (writes_later[row])
        pay("order-3", 201);
    rig_stop();
    write_file("-wal", log, length);
    write_file("-shm", "", 0);
    free(log);
    assert_refused_untouched("journal-wal is older");
}

/* steady 0.1.0 made it from batches, and was killed in the last. */
static void copy_sample_of_version_1(void)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%.*sversion-1.journal",
                   (int)(strlen(__FILE__) - strlen(basename(__FILE__))), __FILE__);
    FILE *sample = fopen(path, "re");
    static char bytes[1 << 16];
    ck_assert_ptr_nonnull(sample);
    write_file("", bytes, fread(bytes, 1, sizeof bytes, sample));
    ck_assert_int_eq(fclose(sample), 0);
}

TEST(a_journal_of_version_1_keeps_every_outcome_and_resumes)
{
    static const char *const outcomes[][2] = {{"pruned", "succeeded"},
                                              {"paid", "succeeded"},
                                              {"declined", "failed"},
                                              {"lost", "unknown"},
                                              {"interrupted", "unknown"}};
    copy_sample_of_version_1();
    START(STEADY_JOURNAL_RESEND | STEADY_JOURNAL_AUTO_ACKNOWLEDGE, NULL);
    for (size_t i = 0; i < sizeof outcomes / sizeof *outcomes; i++) {
        if (i > 0)
            assert_contains(refusal(outcomes[i][0], charge("other")), "another request");
        pay(outcomes[i][0], 201);
        ck_assert_str_eq(latest("outcome"), outcomes[i][1]);
    }
    ck_assert_uint_eq(sent_count(), 0);
    ck_assert(steady_journal_resume(rig.journal, NULL, NULL, NULL, NULL));
    steady_client_run(rig.client);
    ck_assert_uint_eq(sent_count(), 1);
    ck_assert_str_eq(sent(0, "body"), "{\"order\":\"unsent\"}");
    json_t *description = steady_journal_describe(rig.journal, "unauthorised", NULL);
    ck_assert_uint_eq(json_array_size(json_object_get(description, "earlier")), 1);
    pay("unauthorised", 201);
    ck_assert_str_eq(sent(1, "Idempotency-Key"),
                     json_string_value(json_object_get(description, "idempotency_key")));
    json_decref(description);
    rig_stop();
}

static const struct {
    const char *id, *outcome;
    size_t sent;
} once_refused[] = {
    {"timed-out", "unknown", 0},  /* a 408 */
    {"error-page", "unknown", 0}, /* a 503 with Retry-After, and then a 429 */
    {"resolved", "succeeded", 1}, /* a bare 503, and resolved as failed */
};

TEST_EACH(a_write_that_version_1_failed_on_a_gateways_word_is_not_sent_again, once_refused)
{
    copy_sample_of_version_1();
    START(STEADY_JOURNAL_RESEND, NULL);
    steady_entry *entry = steady_journal_find(rig.journal, once_refused[row].id, NULL);
    char message[200];
    steady_entry_message(entry, message, sizeof message);
    steady_entry_free(entry);
    assert_contains(message, once_refused[row].sent ? "by hand" : "may have been applied");
    pay(once_refused[row].id, 201);
    ck_assert_str_eq(latest("outcome"), once_refused[row].outcome);
    ck_assert_uint_eq(sent_count(), once_refused[row].sent);
    entry = steady_journal_find(rig.journal, "read", NULL); /* a GET that met a 503 */
    ck_assert_int_eq(steady_entry_outcome(entry), STEADY_FAILED);
    steady_entry_free(entry);
    rig_stop();
}

static const char *const without_request[] = {"pruned", "off-session"};

TEST_EACH(a_call_of_version_1_that_is_not_whole_takes_the_next_fingerprint, without_request)
{
    copy_sample_of_version_1();
    START(0, NULL);
    pay(without_request[row], 201);
    ck_assert_str_eq(latest("outcome"), row == 0 ? "succeeded" : "failed");
    START(0, NULL);
    assert_contains(refusal(without_request[row], charge("other")), "another request");
    ck_assert_uint_eq(sent_count(), 0);
    rig_stop();
}

static const char *const public_fields[] = {"public-fields=", "public-fields=pin"};

/* Version 1 stored such a body whole. The seal is the CRC-32 of the request. */
TEST_EACH(a_call_of_version_1_is_known_whether_or_not_its_xml_is_secret_now, public_fields)
{
    copy_sample_of_version_1();
    edit("UPDATE requests SET seal = 615446967, recipe = CAST(substr(recipe, 1, 63) || "
         "'<a><pin>5</pin><n>1</n></a>' AS BLOB) "
         "WHERE call = (SELECT number FROM calls WHERE id = 'paid')");
    START(STEADY_JOURNAL_RESEND, public_fields[row]);
    steady_request *same = steady_request_new("POST", URL);
    steady_request *other = steady_request_new("POST", URL);
    steady_request_set_body(same, "application/json", "<a><pin>5</pin><n>1</n></a>", 27);
    steady_request_set_body(other, "application/json", "<a><pin>5</pin><n>2</n></a>", 27);
    assert_contains(refusal("paid", other), "another request");
    submit("paid", same);
    steady_client_run(rig.client);
    ck_assert_str_eq(latest("outcome"), "succeeded");
    ck_assert_uint_eq(sent_count(), 0);
    rig_stop();
}

TEST(looking_at_a_journal_of_version_1_leaves_it_as_it_was)
{
    copy_sample_of_version_1();
    steady_journal *reader = steady_journal_open(rig.path, NULL, STEADY_JOURNAL_READ_ONLY, NULL);
    ck_assert(steady_journal_list(reader, visit, NULL, NULL));
    steady_journal_close(reader);
    ck_assert_uint_eq(entry_count(), 12);
    ck_assert(is_on_disk("recipe BLOB") && !is_on_disk("checksum"));
    ck_assert_uint_eq(disk_entry_count(), 1);
}

TEST(damage_in_a_journal_of_version_1_is_still_noticed)
{
    copy_sample_of_version_1();
    edit("UPDATE calls SET outcome = 1, finished = 0 WHERE id = 'paid'");
    START(0, NULL);
    assert_contains(refusal("paid", charge("paid")), "damaged");
    pay("unsent", 201);
    ck_assert_str_eq(latest("outcome"), "succeeded");
    rig_stop();
}

TEST(pruning_gives_the_space_back)
{
    enum {
        BODY_BYTES = 1 << 22
    };
    START(STEADY_JOURNAL_AUTO_ACKNOWLEDGE, NULL);
    char *body = calloc(1, BODY_BYTES);
    steady_request *request = steady_request_new("POST", URL);
    steady_request_set_body(request, "image/png", body, BODY_BYTES);
    free(body);
    submit("a", request);
    steady_client_run(rig.client);
    size_t count = 0;
    ck_assert(steady_journal_prune(rig.journal, 0, &count, NULL) && count == 1);
    rig_stop();
    size_t length = 0;
    free(read_file("", &length));
    ck_assert_uint_lt(length, BODY_BYTES / 10);
}

/* With another one, every call that is stored would pass for another request. */
TEST(a_requests_fingerprint_is_the_one_of_format_2)
{
    START(0, NULL);
    steady_request *request = steady_request_new("POST", "http://127.0.0.1:1/");
    steady_request_set_header(request, "A", "1");
    steady_request_set_body(request, "application/json", "{\"n\":1}", 7);
    steady_request_set_idempotency_key(request, "k");
    submit("a", request);
    rig_stop();
    ck_assert(is_on_disk("\xe5\x2f\x1a\xb5\x3a\xb8\x60\x5a\xf8\xa2\xa8\x19\x66\x38\xfe\xce"));
}
