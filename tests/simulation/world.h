/* A random application, a gateway and a faulty server on the mock's clock. Each end keeps its own
 * books, and fails the test as soon as the client breaks a promise. */
#ifndef TESTS_SIMULATION_WORLD_H
#define TESTS_SIMULATION_WORLD_H

#include <steady/steady.h>

enum {
    ORIGINS = 3, /* even ones dedupe */
    WORK = ORIGINS,
    SERVICE, /* its regions dedupe, each by itself unless they share their keys */
    TALLIES,
    REGIONS = 3,
    MOST_ATTEMPTS = 6,
    MEMBERS = 3,
    MOST_ORDERS = 400,
    KEY_SIZE = 64
};

/* Check's own assertions write to a file even when they hold. */
#define REQUIRE(order, condition) ((condition) ? (void)0 : order_fail(order, #condition))

/* The server's final no, and what the application tells the client about it. */
#define DECLINE "{\"result\":\"declined\"}"
#define DECLINE_RULES "200 result=declined declined; 402 result=declined declined"

struct header {
    const char *name;
    const char *value;
};

struct answer {
    int status;
    struct header header; /* or none */
    const char *body;     /* or a receipt */
};

struct tally {
    int first_attempts;
    int retries;
};

/* One client, and what outlives it. */
struct member {
    struct world *world;
    steady_client *client; /* NULL once it is being freed */
    steady_group *group;
    struct tally own[TALLIES];
    struct tally *tallies; /* its own, or those of the shared group */
    int in_flight;
    int concurrency;
    bool has_endpoints;
    bool has_tokens;
    bool waits_for_ready;
    bool has_breaker;
};

struct order {
    struct member *member;
    int number;
    int origin;
    const char *method; /* NULL for work */
    int max_attempts;
    double submitted_ms;
    double deadline_ms;
    double least_ms;
    bool says_it_dedupes;
    bool is_held;
    steady_cancel *cancel;
    steady_hold *hold;

    /* The server's books. */
    int charges;
    int region; /* that has charged */
    bool is_declined;
    bool was_sent_to_receipt; /* by a 303, after which attempts only read */
    double busy_until_ms;     /* the charge is in flight until then */
    char key[KEY_SIZE];

    /* The application's. */
    int attempts;
    int open_attempts;
    int completions;
    bool is_submitting;
    bool was_told_no; /* by a reply that is permanent */
    bool heard_decline;
    bool may_renew; /* its next attempt is the free one after a 401 */
    bool has_renewed;
    int regions[MOST_ATTEMPTS + 2]; /* by attempt, from 1 */
    double not_before_ms[REGIONS];
};

struct world {
    steady_mock *mock;
    steady_group *shared_group;
    struct tally shared[TALLIES];
    int fault_percent;
    int sick_region; /* or REGIONS */
    bool regions_share_keys;
    int planned;
    int order_count;
    int member_count;
    int depth; /* of blocking calls */
    struct member *current[MEMBERS];
    struct member members[MOST_ORDERS];
    struct order orders[MOST_ORDERS];
};

struct census {
    size_t calls;
    size_t outcomes[STEADY_UNKNOWN + 1];
    size_t stops[STEADY_STOP_CANCELLED + 1];
    size_t error_pages_after_a_charge;
    size_t refusals_after_a_charge;
    size_t keys_in_flight;
    size_t overlapping_writes;
    size_t moves_to_another_region;
    size_t repeats_in_the_region_of_the_key;
};

extern struct census census;

bool chance(int percent);
int below(int bound);
void order_fail(const struct order *order, const char *broken);

/* gateway.c */
int region_of(const steady_outgoing *request); /* 0 outside the service */
void serve(const steady_outgoing *request, steady_mock_step *step, void *user);

/* server.c */
void note_key(struct order *order, const char *key);
struct answer server_answer(struct order *order, int region, bool is_write, double takes_ms);
steady_work_status do_work(steady_work *work, void *user);

/* audit.c */
void audit_start(struct order *order);
void audit_event(const steady_event *event, struct order *order);
void audit_result(struct order *order, const steady_result *result);

/* application.c */
void run_world(struct world *world);

#endif
