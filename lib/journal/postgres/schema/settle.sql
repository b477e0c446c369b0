-- Settling calls, collecting their results, and pruning.

-- A call's state, locked. It may be on its way from one table to the other.
CREATE OR REPLACE FUNCTION steady.lock_state(id text) RETURNS steady.pending LANGUAGE plpgsql AS $$
DECLARE
    wanted bigint := (SELECT r.number FROM steady.requests r WHERE r.id = lock_state.id);
    state steady.pending;
BEGIN
    FOR try IN 1 .. CASE WHEN wanted IS NULL THEN 0 ELSE 1000 END LOOP
        SELECT * INTO state FROM steady.pending WHERE number = wanted FOR UPDATE;
        IF NOT FOUND THEN
            SELECT * INTO state FROM steady.finished WHERE number = wanted FOR UPDATE;
        END IF;
        IF FOUND THEN
            RETURN state;
        END IF;
    END LOOP;
    RAISE no_data_found USING MESSAGE = format('steady: there is no id %s', to_json(id));
END $$;

-- Gives a locked call a result that no run brought. The new sender fences any run that is late.
CREATE OR REPLACE FUNCTION steady.finish(state steady.pending, stop text, message text, body text)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    state.revision := steady.new_token();
    state.sender := state.revision;
    state.runs := state.runs + 1;
    state.status := 0;
    state.updated_at := now();
    state.is_finished := true;
    state.is_acknowledged := false;
    state.is_leased := false;
    state.is_pruned := false;
    DELETE FROM steady.pending WHERE number = state.number;
    DELETE FROM steady.finished WHERE number = state.number;
    INSERT INTO steady.finished SELECT (state).*;
    PERFORM convert_to(message, 'UTF8'); -- as in steady.add
    INSERT INTO steady.results
    SELECT state.number, state.runs, true, row_to_json(report), convert_to(body, 'UTF8')
    FROM (SELECT CASE state.outcome WHEN 0 THEN 'succeeded' ELSE 'failed' END AS outcome, stop,
                 state.is_final AS final, NULL AS status, 0 AS attempts, state.key AS idempotency_key,
                 0 AS elapsed_ms, message, '[]'::json AS history) report;
    PERFORM pg_notify('steady_results', state.queue);
END $$;

-- Records what was found out. 'succeeded' is accepted in any state, and is never undone. 'failed' is
-- for an unknown call that is not being sent.
CREATE OR REPLACE FUNCTION steady.resolve(id text, outcome text, note text DEFAULT NULL,
                                          body text DEFAULT NULL)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    state steady.pending := steady.lock_state(id);
BEGIN
    IF outcome IS NULL OR outcome NOT IN ('succeeded', 'failed') THEN
        PERFORM steady.refuse('a call is resolved as succeeded or as failed');
    ELSIF outcome = 'succeeded' THEN
        IF state.outcome = 0 AND (body IS NULL OR state.status <> 0 OR EXISTS (
                SELECT FROM steady.records r WHERE r.number = state.number AND r.body IS NOT NULL)) THEN
            RETURN;
        END IF;
    ELSIF state.is_leased AND state.due_at > clock_timestamp() THEN
        PERFORM steady.refuse(format('id %s is being sent', to_json(id)));
    ELSIF state.outcome <> 2 THEN
        PERFORM steady.refuse(format('id %s is not unknown, so it cannot be resolved as failed',
                                     to_json(id)));
    END IF;
    state.is_final := outcome = 'succeeded';
    state.was_resolved := NOT state.is_final;
    state.outcome := state.was_resolved::int;
    PERFORM steady.finish(state, CASE WHEN state.is_final THEN 'done' ELSE 'permanent' END,
                          concat_ws(': ', 'resolved by hand', nullif(left(note, 4096), '')), body);
END $$;

-- Fails a pending call that cannot have been applied, or gives up a failed dead letter for good.
-- False, changing nothing, for any other.
CREATE OR REPLACE FUNCTION steady.cancel(id text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    state steady.pending := steady.lock_state(id);
BEGIN
    IF state.is_final OR state.outcome <> 1 THEN
        RETURN false;
    ELSIF NOT state.is_finished THEN
        state.is_final := true;
        PERFORM steady.finish(state, 'cancelled', 'it was cancelled, and was not applied', NULL);
    END IF;
    -- This sender tells it from a call that the server refused, which a person may retry.
    UPDATE steady.finished SET is_final = true, revision = steady.new_token(), sender = -2
    WHERE number = state.number;
    RETURN true;
END $$;

-- Says that the application has dealt with a result. False if the call is pending, or its state is
-- no longer the one that is given.
CREATE OR REPLACE FUNCTION steady.acknowledge(id text, state text DEFAULT NULL)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    locked steady.pending := steady.lock_state(id);
BEGIN
    UPDATE steady.finished SET is_acknowledged = true, revision = steady.new_token()
    WHERE number = locked.number
      AND coalesce(state = ('{succeeded,failed,unknown}'::text[])[outcome + 1], true);
    RETURN FOUND;
END $$;

-- Gives results that are not acknowledged, and acknowledges them in the caller's transaction. Callers
-- side by side get different ones.
CREATE OR REPLACE FUNCTION steady.collect(queue text DEFAULT 'default', at_most integer DEFAULT 100)
RETURNS SETOF steady.calls LANGUAGE plpgsql AS $$
DECLARE
    taken bigint;
BEGIN
    FOR taken IN SELECT f.number FROM steady.finished f
                 WHERE f.queue = collect.queue AND NOT f.is_acknowledged
                 ORDER BY f.number LIMIT at_most FOR UPDATE SKIP LOCKED LOOP
        UPDATE steady.finished SET is_acknowledged = true, revision = steady.new_token()
        WHERE number = taken;
        RETURN QUERY SELECT * FROM steady.calls WHERE number = taken;
    END LOOP;
END $$;

-- Drops the request and results of settled, acknowledged calls. Their ids and outcomes stay. Returns
-- how many; call it again while that is at_most.
CREATE OR REPLACE FUNCTION steady.prune(age interval DEFAULT '30 days', at_most integer DEFAULT 10000)
RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    numbers bigint[] := ARRAY(
        SELECT number FROM steady.finished
        WHERE is_final AND is_acknowledged AND NOT is_pruned AND updated_at <= now() - age
        ORDER BY updated_at LIMIT at_most FOR UPDATE SKIP LOCKED);
BEGIN
    UPDATE steady.finished SET is_pruned = true, revision = steady.new_token()
    WHERE number = ANY (numbers);
    UPDATE steady.requests SET request = NULL WHERE number = ANY (numbers);
    DELETE FROM steady.results WHERE number = ANY (numbers);
    RETURN cardinality(numbers);
END $$;

