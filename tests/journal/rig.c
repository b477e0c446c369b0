#include "rig.h"

#include "database.h"

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct rig rig;

static void serve(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    (void)user;
    json_t *seen =
        json_pack("{ss ss ss}", "method", steady_outgoing_method(request), "url",
                  steady_outgoing_url(request), "body", steady_outgoing_body(request, NULL));
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(steady_outgoing_headers(request), &at, &name, &value);)
        json_object_set_new(seen, name, json_string(value));
    if (rig.status == REFUSE) {
        steady_mock_step_fail(step, STEADY_MOCK_REFUSE);
        json_decref(seen);
        return;
    }
    const bool replays =
        rig.stores_errors && sent_count() > 0 &&
        json_equal(json_object_get(seen, "Idempotency-Key"),
                   json_object_get(json_array_get(rig.requests, 0), "Idempotency-Key"));
    json_array_append_new(rig.requests, seen);
    if (replays)
        steady_mock_step_header(step, "Idempotent-Replayed", "true");
    if (rig.status > 0)
        steady_mock_step_reply(step, replays ? 500 : rig.status, rig.body, strlen(rig.body));
    else
        steady_mock_step_fail(step, rig.status == LOSE ? STEADY_MOCK_LOSE_REPLY : STEADY_MOCK_HANG);
}

static void set(steady_options *options, const char *setting)
{
    char *name = strndup(setting, strcspn(setting, "=:"));
    const char *rest = setting + strlen(name);
    ck_assert(*rest == '=' ? steady_options_set(options, name, rest + 1)
                           : steady_options_set_header(options, name, rest + 2));
    free(name);
}

static void prepare_rig(void)
{
    if (rig.requests)
        return;
    (void)snprintf(rig.path, sizeof rig.path, "%s/journal", test_folder());
    if (database_url()) {
        (void)snprintf(rig.path, sizeof rig.path, "%s", database_url());
        database_empty();
    }
    rig.requests = json_array();
    rig.entries = json_array();
}

void rig_start(unsigned flags, const char *const *options)
{
    prepare_rig();
    rig_stop();
    rig.status = 201;
    rig.body = "paid";
    rig.mock = steady_mock_new(test_random());
    steady_mock_set_handler(rig.mock, serve, NULL);
    steady_options *chosen = steady_options_new();
    steady_options_set_mock(chosen, rig.mock);
    set(chosen, "max-attempts=1");
    for (; *options; options++)
        set(chosen, *options);
    rig.client = steady_client_new(chosen, NULL);
    steady_options_free(chosen);
    ck_assert_ptr_nonnull(rig.client);
    steady_error *error = NULL;
    rig.journal = steady_journal_open(rig.path, rig.client, flags | STEADY_JOURNAL_CREATE, &error);
    ck_assert_msg(rig.journal != NULL, "%s", steady_error_message(error));
}

void rig_stop(void)
{
    steady_journal_close(rig.journal);
    steady_client_free(rig.client);
    steady_mock_free(rig.mock);
    rig.journal = NULL;
    rig.client = NULL;
    rig.mock = NULL;
}

static void stop_unheard(void)
{
    const size_t count = entry_count();
    rig_stop();
    while (entry_count() > count)
        json_array_remove(rig.entries, count);
}

void rig_crash(void)
{
    if (database_url()) {
        database_remember();
        stop_unheard();
        database_restore();
        return;
    }
    size_t lengths[2];
    char *file = read_file("", &lengths[0]);
    char *log = read_file("-wal", &lengths[1]);
    stop_unheard();
    write_file("", file, lengths[0]);
    write_file("-wal", log, lengths[1]);
    free(file);
    free(log);
}

void rig_await(size_t count)
{
    while (sent_count() < count)
        ck_assert(steady_client_run_once(rig.client, 1));
    ck_assert(steady_journal_flush(rig.journal, NULL));
}

steady_request *charge(const char *id)
{
    steady_request *request = steady_request_new("POST", URL);
    json_t *body = json_pack("{ss}", "order", id);
    steady_request_set_json(request, body);
    json_decref(body);
    return request;
}

void note_entry(const steady_entry *entry, void *user)
{
    (void)user;
    json_t *note = steady_entry_report(entry);
    ck_assert_str_eq(json_string_value(json_object_get(note, "outcome")),
                     steady_outcome_name(steady_entry_outcome(entry)));
    char *text = steady_entry_report_text(entry);
    char *dumped = steady_json_dump(note, NULL);
    ck_assert_str_eq(text, dumped);
    free(dumped);
    free(text);
    char message[2048];
    const size_t length = steady_entry_message(entry, message, sizeof message);
    ck_assert_str_eq(message, json_string_value(json_object_get(note, "message")));
    ck_assert_uint_eq(length, strlen(message));
    json_object_update_new(note, json_pack("{ss ss sb sb sb}", "id", steady_entry_id(entry), "body",
                                           steady_entry_body(entry, NULL), "finished",
                                           steady_entry_is_finished(entry), "final",
                                           steady_entry_is_final(entry), "live",
                                           !!steady_entry_result(entry)));
    json_array_append_new(rig.entries, note);
}

void submit(const char *id, steady_request *request)
{
    steady_error *error = NULL;
    const bool is_accepted =
        steady_journal_submit(rig.journal, id, request, note_entry, NULL, &error);
    ck_assert_msg(is_accepted, "%s", steady_error_message(error));
    steady_request_free(request);
}

const char *message_of(steady_error *error)
{
    static char message[2048];
    ck_assert_ptr_nonnull(error);
    (void)snprintf(message, sizeof message, "%s", steady_error_message(error));
    steady_error_free(error);
    return message;
}

const char *refusal(const char *id, steady_request *request)
{
    steady_error *error = NULL;
    ck_assert(!steady_journal_check(rig.journal, id, request, NULL, NULL));
    const size_t before = sent_count();
    const bool is_accepted =
        steady_journal_submit(rig.journal, id, request, note_entry, NULL, &error);
    steady_request_free(request);
    /* A submission does not wait for a database, so there the refusal may come later. */
    if (is_accepted && database_url()) {
        steady_client_run(rig.client);
        ck_assert(sent_count() == before && !strcmp(latest("finished"), "false"));
        ck_assert_str_eq(latest("outcome"), "failed");
        return latest("message");
    }
    ck_assert(!is_accepted);
    ck_assert_int_eq(steady_error_fault(error), STEADY_FAULT_INVALID);
    return message_of(error);
}

void pay(const char *id, int status)
{
    rig.status = status;
    submit(id, charge(id));
    steady_client_run(rig.client);
}

size_t sent_count(void)
{
    return json_array_size(rig.requests);
}

size_t entry_count(void)
{
    return json_array_size(rig.entries);
}

static const char *field_of(const json_t *object, const char *field)
{
    static char text[64];
    ck_assert_ptr_nonnull(object);
    const json_t *value = json_object_get(object, field);
    if (json_is_string(value))
        return json_string_value(value);
    memset(text, 0, sizeof text);
    (void)json_dumpb(value, text, sizeof text - 1, JSON_ENCODE_ANY);
    return text;
}

const char *sent(size_t index, const char *field)
{
    return field_of(json_array_get(rig.requests, index), field);
}

const char *latest(const char *field)
{
    return field_of(json_array_get(rig.entries, entry_count() - 1), field);
}

static FILE *open_file(const char *suffix, const char *mode)
{
    char path[sizeof rig.path + 16];
    prepare_rig();
    (void)snprintf(path, sizeof path, "%s%s", rig.path, suffix);
    return fopen(path, mode);
}

char *read_file(const char *suffix, size_t *length)
{
    FILE *file = open_file(suffix, "re");
    *length = file && fseek(file, 0, SEEK_END) == 0 ? (size_t)ftell(file) : 0;
    char *bytes = calloc(1, *length + 1);
    if (file) {
        rewind(file);
        ck_assert_uint_eq(fread(bytes, 1, *length, file), *length);
        ck_assert_int_eq(fclose(file), 0);
    }
    return bytes;
}

void write_file(const char *suffix, const void *bytes, size_t length)
{
    FILE *file = open_file(suffix, "we");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(bytes, 1, length, file), length);
    ck_assert_int_eq(fclose(file), 0);
}

bool is_on_disk(const char *text)
{
    static const char *const suffixes[] = {"", "-wal"};
    if (database_url())
        return database_holds(text);
    bool is_found = false;
    for (size_t i = 0; i < 2; i++) {
        size_t length = 0;
        char *bytes = read_file(suffixes[i], &length);
        is_found = is_found || memmem(bytes, length, text, strlen(text));
        free(bytes);
    }
    return is_found;
}

void edit(const char *sql)
{
    sqlite3 *db = NULL;
    prepare_rig();
    ck_assert_int_eq(sqlite3_open(rig.path, &db), SQLITE_OK);
    ck_assert_int_eq(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}
