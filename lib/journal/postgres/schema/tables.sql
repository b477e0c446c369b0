-- libsteady's journal, version 1, for PostgreSQL 13 and later. Run this in one transaction.
-- It needs no extension and no superuser, and is safe to run again.

DO $$
BEGIN
    PERFORM pg_advisory_xact_lock(1400136825, 1);
    SET LOCAL standard_conforming_strings = on;
    IF current_setting('server_encoding') NOT IN ('UTF8', 'SQL_ASCII') THEN
        RAISE 'the journal needs a database in UTF8, not in %', current_setting('server_encoding');
    END IF;
    IF NOT EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = 'steady') THEN
        CREATE SCHEMA steady;
    ELSIF to_regprocedure('steady.version()') IS NOT NULL THEN
        IF steady.version() > 1 THEN
            RAISE 'the schema steady has version %, which is newer than 1', steady.version();
        END IF;
    END IF;
END $$;

-- One row for each id. It is never deleted, so that no id can be paid again.
CREATE TABLE IF NOT EXISTS steady.requests (
    number     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now(),
    id         text COLLATE "C" NOT NULL UNIQUE,
    digest     bytea, -- tells one submission from another
    request    bytea  -- null once it is pruned
);

-- A call's state is in pending or in finished, so that a claim never passes over old calls.
-- Every change gives it a new revision.
CREATE TABLE IF NOT EXISTS steady.pending (
    number           bigint PRIMARY KEY,
    revision         bigint NOT NULL,
    sender           bigint NOT NULL DEFAULT 0, -- the last run that may have sent it; -1 submit, -2 cancel
    earlier_sender   bigint,                    -- before the present claim
    key_scope        bigint NOT NULL DEFAULT 0,
    retried_ms       bigint NOT NULL DEFAULT 0,
    due_at           timestamptz NOT NULL,      -- while it is leased, the lease's end
    updated_at       timestamptz NOT NULL DEFAULT now(),
    first_sent_at    timestamptz,
    runs             integer NOT NULL DEFAULT 0,
    attempts         integer NOT NULL DEFAULT 0,
    rounds           integer NOT NULL DEFAULT 0,
    status           smallint NOT NULL DEFAULT 0,
    outcome          smallint NOT NULL DEFAULT 1, -- 0 succeeded, 1 failed, 2 unknown
    earlier_outcome  smallint,
    is_finished      boolean NOT NULL DEFAULT false,
    is_final         boolean NOT NULL DEFAULT false,
    is_acknowledged  boolean NOT NULL DEFAULT false,
    is_leased        boolean NOT NULL DEFAULT false,
    is_pruned        boolean NOT NULL DEFAULT false,
    was_resolved     boolean NOT NULL DEFAULT false,
    key_is_generated boolean NOT NULL,
    queue            text COLLATE "C" NOT NULL,
    key              text,
    endpoint         text,
    fingerprint      bytea
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 5000);
CREATE INDEX IF NOT EXISTS pending_due ON steady.pending (queue, is_leased, due_at, number);

CREATE TABLE IF NOT EXISTS steady.finished (LIKE steady.pending INCLUDING DEFAULTS,
                                            PRIMARY KEY (number));
CREATE INDEX IF NOT EXISTS finished_unacknowledged ON steady.finished (queue, number)
    WHERE NOT is_acknowledged;
CREATE INDEX IF NOT EXISTS finished_dead ON steady.finished (queue, outcome) WHERE NOT is_final;
CREATE INDEX IF NOT EXISTS finished_prunable ON steady.finished (updated_at)
    WHERE is_final AND is_acknowledged AND NOT is_pruned;

-- Each result of a call.
CREATE TABLE IF NOT EXISTS steady.results (
    number       bigint,
    run          integer,
    body_is_text boolean NOT NULL,
    report       text NOT NULL,
    body         bytea,
    PRIMARY KEY (number, run)
);

-- What binds all workers of a queue. A row may be deleted at any time.
CREATE TABLE IF NOT EXISTS steady.queues (
    name       text COLLATE "C" PRIMARY KEY,
    next_at    timestamptz NOT NULL, -- the next free moment under its rate
    held_until timestamptz NOT NULL
);

CREATE OR REPLACE VIEW steady.states AS
SELECT * FROM steady.pending UNION ALL SELECT * FROM steady.finished;

CREATE OR REPLACE VIEW steady.calls AS
SELECT r.id, s.queue,
       CASE WHEN NOT s.is_finished THEN 'pending' WHEN s.outcome = 0 THEN 'succeeded'
            WHEN s.outcome = 1 THEN 'failed' ELSE 'unknown' END AS state,
       nullif(s.status, 0) AS status,
       CASE WHEN x.body_is_text THEN convert_from(x.body, 'UTF8') END AS body,
       x.body AS raw_body, s.key AS idempotency_key, s.attempts, s.is_final AS final,
       s.is_acknowledged AS acknowledged, r.created_at,
       CASE WHEN NOT s.is_finished AND NOT s.is_leased THEN s.due_at END AS due_at,
       s.first_sent_at, CASE WHEN s.is_finished THEN s.updated_at END AS finished_at,
       x.report::json AS report,
       CASE WHEN substr(r.request, 1, 1) = '{' THEN convert_from(r.request, 'UTF8')::json
       END AS request,
       r.number
FROM steady.requests r
JOIN steady.states s ON s.number = r.number
LEFT JOIN steady.results x ON x.number = s.number AND x.run = s.runs;

-- A call as the library reads and writes it: times are in ms, and spans count from now.
CREATE OR REPLACE VIEW steady.records AS
SELECT s.is_finished, s.is_final, s.is_acknowledged, s.is_leased AND s.due_at > now() AS is_leased,
       s.was_resolved, s.key_is_generated,
       r.number, s.revision, s.sender, s.outcome::bigint, s.status::bigint, s.key_scope,
       s.runs::bigint, s.attempts::bigint, s.rounds::bigint, s.retried_ms,
       (date_part('epoch', s.due_at - now()) * 1000)::bigint AS due_in_ms,
       (date_part('epoch', r.created_at) * 1000)::bigint AS created_ms,
       (date_part('epoch', s.updated_at) * 1000)::bigint AS updated_ms,
       floor(date_part('epoch', s.first_sent_at) * 1000)::bigint AS first_sent_ms,
       ceil(date_part('epoch', clock_timestamp() - s.first_sent_at) * 1000)::bigint AS age_ms,
       r.id, s.queue, s.key, s.endpoint, s.fingerprint, r.request, x.report, x.body,
       x.body_is_text, s.earlier_outcome::bigint, s.earlier_sender
FROM steady.requests r
CROSS JOIN LATERAL (SELECT * FROM steady.states WHERE number = r.number LIMIT 1) s
LEFT JOIN LATERAL (SELECT * FROM steady.results
                   WHERE s.runs > 0 AND number = r.number AND run = s.runs LIMIT 1) x ON true;

CREATE OR REPLACE FUNCTION steady.version() RETURNS integer LANGUAGE sql STABLE AS 'SELECT 1';

CREATE OR REPLACE FUNCTION steady.new_token() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN hashtextextended(gen_random_uuid()::text, 0);
END $$;

