-- For the library. Each use is one statement, so a pooler may give it any connection.

-- What is written here is acted on at once, so it must survive a crash whatever the default is.
CREATE OR REPLACE FUNCTION steady.sync_this_commit() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
END $$;

-- Writes each change whose call still has its revision, or is new. Returns, in order, the stored
-- record for each other change, and the number of each new call. A row that someone has locked is
-- left for later, so that no application's transaction can hold up a worker.
CREATE OR REPLACE FUNCTION steady.put(changes steady.records[], token bigint, lease_ms bigint)
RETURNS SETOF steady.records LANGUAGE plpgsql AS $$
DECLARE
    added jsonb;
    numbers bigint[]; -- for each change, its call's number if it is written, or 0
    answer record;
BEGIN
    IF cardinality(changes) = 0 THEN
        RETURN;
    END IF;
    PERFORM steady.sync_this_commit();
    WITH inserted AS (
        INSERT INTO steady.requests (id, digest, request)
        SELECT c.id, c.fingerprint, c.request FROM unnest(changes) c WHERE c.number = 0
        ON CONFLICT DO NOTHING RETURNING id, number)
    SELECT jsonb_object_agg(id, number) INTO added FROM inserted;

    WITH locked AS MATERIALIZED (
        SELECT c.ordinality, c.id, c.number, p.ctid AS in_pending,
               CASE WHEN p.ctid IS NULL AND c.number <> 0 THEN
                   (SELECT ctid FROM steady.finished WHERE number = c.number AND revision = c.revision
                    FOR UPDATE SKIP LOCKED) END AS in_finished
        FROM unnest(changes) WITH ORDINALITY c
        LEFT JOIN LATERAL (SELECT ctid FROM steady.pending
                           WHERE number = c.number AND revision = c.revision
                           FOR UPDATE SKIP LOCKED) p ON true
    ), from_pending AS (
        DELETE FROM steady.pending
        WHERE ctid = ANY (ARRAY(SELECT in_pending FROM locked WHERE in_pending IS NOT NULL))
    ), from_finished AS (
        DELETE FROM steady.finished
        WHERE ctid = ANY (ARRAY(SELECT in_finished FROM locked WHERE in_finished IS NOT NULL))
    )
    SELECT array_agg(CASE WHEN coalesce(in_pending, in_finished) IS NOT NULL THEN number
                          ELSE coalesce((added->id)::bigint, 0) END ORDER BY ordinality)
    INTO numbers FROM locked;

    WITH written AS MATERIALIZED (
        SELECT numbers[c.ordinality] AS number, token, c.sender, NULL::bigint AS earlier_sender,
               c.key_scope, c.retried_ms,
               now() + CASE WHEN c.is_leased THEN lease_ms ELSE c.due_in_ms END * interval '1 ms'
                   AS due_at,
               CASE WHEN c.is_finished AND c.report IS NULL THEN to_timestamp(c.updated_ms / 1e3::float8)
                    ELSE now() END AS updated_at,
               coalesce(to_timestamp(c.first_sent_ms / 1e3::float8), now() - c.age_ms * interval '1 ms')
                   AS first_sent_at,
               c.runs, c.attempts, c.rounds, c.status, c.outcome, NULL::smallint AS earlier_outcome,
               c.is_finished, c.is_final, c.is_acknowledged, c.is_leased, false AS is_pruned,
               c.was_resolved, c.key_is_generated, c.queue, c.key, c.endpoint, c.fingerprint
        FROM unnest(changes) WITH ORDINALITY c WHERE numbers[c.ordinality] <> 0
    ), to_pending AS (
        INSERT INTO steady.pending SELECT * FROM written WHERE NOT is_finished
    ), to_finished AS (
        INSERT INTO steady.finished SELECT * FROM written WHERE is_finished
    ), to_results AS (
        INSERT INTO steady.results
        SELECT numbers[c.ordinality], c.runs, c.body_is_text, c.report, c.body
        FROM unnest(changes) WITH ORDINALITY c
        WHERE numbers[c.ordinality] <> 0 AND c.report IS NOT NULL
    )
    SELECT count(pg_notify(channel, queue)) INTO answer FROM (
        SELECT DISTINCT CASE WHEN is_finished THEN 'steady_results' ELSE 'steady_due' END, queue
        FROM written WHERE NOT is_acknowledged AND NOT is_leased AND (is_finished OR rounds = 0)
    ) news (channel, queue);

    FOR answer IN SELECT c.id, c.number, numbers[c.ordinality] AS written, c.request
                  FROM unnest(changes) WITH ORDINALITY c
                  WHERE numbers[c.ordinality] <> c.number OR c.number = 0 OR c.request IS NOT NULL LOOP
        IF answer.written = 0 THEN
            RETURN QUERY SELECT * FROM steady.records WHERE id = answer.id;
            CONTINUE WHEN FOUND;
        ELSIF answer.number <> 0 THEN
            UPDATE steady.requests SET request = answer.request WHERE number = answer.number;
        END IF;
        RETURN NEXT jsonb_populate_record(NULL::steady.records, jsonb_build_object(
            'id', answer.id, 'number', answer.written,
            'revision', CASE WHEN answer.written <> 0 THEN token END));
    END LOOP;
END $$;

-- Leases calls that are due, those whose lease has lapsed first, and marks them as perhaps sent. A
-- last row without an id has a report, which the worker passes to its next claim.
CREATE OR REPLACE FUNCTION steady.claim(queue_name text, at_most bigint, token bigint, lease_ms bigint,
                                        new_key_scope bigint, new_endpoint text, rate_per_s float8,
                                        extra_attempts bigint, hold_ms bigint, asks_if_empty boolean,
                                        is_repeat boolean, last_report jsonb)
RETURNS SETOF steady.records LANGUAGE plpgsql AS $$
DECLARE
    gate steady.queues;
    moment timestamptz;
    allowed bigint := at_most;
    -- Going on from the last claim spares a walk over index entries that are yet to be vacuumed.
    after_due timestamptz := coalesce((last_report->>'after_due')::timestamptz, '-infinity');
    after_number bigint := coalesce((last_report->>'after_number')::bigint, 0);
    numbers bigint[] := '{}';
    again_at timestamptz;
    last_row steady.records;
BEGIN
    IF is_repeat THEN
        -- The answer to this very claim may have been lost.
        RETURN QUERY SELECT * FROM steady.records WHERE number = ANY (ARRAY(
            SELECT number FROM steady.pending
            WHERE queue = queue_name AND is_leased AND revision = token));
        allowed := CASE WHEN FOUND THEN 0 ELSE allowed END;
        again_at := now();
    END IF;
    IF rate_per_s > 0 OR hold_ms > 0 THEN
        INSERT INTO steady.queues AS q VALUES (queue_name, now(), now() + hold_ms * interval '1 ms')
        ON CONFLICT (name) DO UPDATE SET held_until = greatest(q.held_until, excluded.held_until)
        RETURNING * INTO gate;
    ELSE
        SELECT * INTO gate FROM steady.queues WHERE name = queue_name;
    END IF;
    moment := clock_timestamp();
    IF hold_ms > 0 OR gate.held_until > moment THEN
        allowed := 0;
        again_at := gate.held_until;
    END IF;
    IF rate_per_s > 0 THEN
        -- Slots from 30 ms ago to 50 ms ahead, so that a claim need not be punctual.
        gate.next_at := greatest(gate.next_at, moment - interval '30 ms')
                        + extra_attempts / rate_per_s * interval '1 s';
        allowed := least(allowed, greatest(0, 1 + floor(
            (date_part('epoch', moment - gate.next_at) + 0.05) * rate_per_s)));
    END IF;

    IF allowed > 0 AND after_number = 0 THEN
        numbers := ARRAY(SELECT number FROM steady.pending
                         WHERE queue = queue_name AND is_leased AND due_at <= moment
                         ORDER BY due_at, number LIMIT allowed FOR UPDATE SKIP LOCKED);
    END IF;
    SELECT numbers || array_agg(number), max(due_at), (array_agg(number))[count(*)]
    INTO numbers, after_due, after_number
    FROM (SELECT number, due_at FROM steady.pending
          WHERE queue = queue_name AND NOT is_leased AND due_at <= moment
            AND (due_at, number) > (after_due, after_number)
          ORDER BY due_at, number LIMIT allowed - cardinality(numbers) FOR UPDATE SKIP LOCKED) due;

    IF cardinality(numbers) > 0 THEN
        PERFORM steady.sync_this_commit();
        UPDATE steady.pending
        SET revision = token, sender = token, earlier_sender = sender, outcome = 2,
            earlier_outcome = outcome, is_leased = true, due_at = moment + lease_ms * interval '1 ms',
            key_scope = CASE WHEN outcome = 2 THEN key_scope ELSE new_key_scope END,
            endpoint = CASE WHEN outcome = 2 THEN endpoint ELSE coalesce(new_endpoint, endpoint) END,
            first_sent_at = CASE WHEN outcome = 2 OR was_resolved THEN coalesce(first_sent_at, now())
                                 ELSE now() END,
            retried_ms = retried_ms + sign(rounds) * date_part('epoch', moment - due_at) * 1000
        WHERE number = ANY (numbers);
        RETURN QUERY SELECT * FROM steady.records WHERE number = ANY (numbers);
    END IF;
    IF rate_per_s > 0 THEN
        gate.next_at := gate.next_at + cardinality(numbers) / rate_per_s * interval '1 s';
        UPDATE steady.queues SET next_at = gate.next_at WHERE name = queue_name;
    END IF;

    IF cardinality(numbers) < allowed AND last_report IS NULL THEN
        again_at := (SELECT due_at FROM steady.pending
                    WHERE queue = queue_name AND NOT is_leased AND due_at > moment
                    ORDER BY due_at LIMIT 1);
    ELSIF allowed < at_most AND rate_per_s > 0 THEN
        again_at := greatest(again_at, gate.next_at - interval '25 ms');
    ELSE
        again_at := coalesce(again_at, moment);
    END IF;
    last_row.report := jsonb_strip_nulls(jsonb_build_object(
        'next_due_in_ms', ceil(date_part('epoch', again_at - moment) * 1000)::bigint,
        'is_empty', CASE WHEN asks_if_empty AND cardinality(numbers) = 0 THEN
            NOT EXISTS (SELECT FROM steady.pending WHERE queue = queue_name) END,
        'after_due', CASE WHEN cardinality(numbers) = allowed THEN after_due END,
        'after_number', CASE WHEN cardinality(numbers) = allowed THEN after_number END));
    RETURN NEXT last_row;
END $$;

-- The call with an id, or those after a number; with a queue, only its calls that a resume takes up.
CREATE OR REPLACE FUNCTION steady.select_records(wanted_id text, after_number bigint, at_most bigint,
                                                 queue_name text, with_request boolean)
RETURNS SETOF steady.records LANGUAGE plpgsql AS $$
DECLARE
    numbers bigint[];
    one steady.records;
BEGIN
    IF wanted_id IS NOT NULL THEN
        numbers := ARRAY(SELECT number FROM steady.requests WHERE id = wanted_id);
    ELSIF queue_name IS NULL THEN
        numbers := ARRAY(SELECT number FROM steady.requests WHERE number > after_number
                         ORDER BY number LIMIT at_most);
    ELSE
        numbers := ARRAY(
            (SELECT number FROM steady.pending WHERE number > after_number AND queue = queue_name
               AND (is_leased OR due_at <= now()) ORDER BY number LIMIT at_most)
            UNION ALL
            (SELECT number FROM steady.finished WHERE number > after_number AND queue = queue_name
               AND NOT is_acknowledged ORDER BY number LIMIT at_most)
            ORDER BY number LIMIT at_most);
    END IF;
    FOR one IN SELECT * FROM steady.records WHERE number = ANY (numbers) ORDER BY number LOOP
        IF NOT with_request AND one.fingerprint IS NOT NULL THEN
            one.request := NULL;
        END IF;
        RETURN NEXT one;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION steady.select_reports(call_number bigint, runs bigint)
RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(report || ',', '' ORDER BY run) FROM steady.results
    WHERE number = call_number AND run <= runs
$$;

CREATE OR REPLACE FUNCTION steady.measure(queue_name text DEFAULT 'default', OUT pending bigint,
                                          OUT due bigint, OUT oldest_due_ms bigint,
                                          OUT dead_failed bigint, OUT dead_unknown bigint)
LANGUAGE sql AS $$
    SELECT * FROM (
        SELECT count(*), count(*) FILTER (WHERE due_at <= now()),
               greatest(date_part('epoch', now() - min(due_at)) * 1000, 0)::bigint
        FROM steady.pending WHERE queue = queue_name) waiting, (
        SELECT count(*) FILTER (WHERE outcome = 1), count(*) FILTER (WHERE outcome = 2)
        FROM steady.finished WHERE queue = queue_name AND NOT is_final) dead
$$;

