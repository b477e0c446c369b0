-- Who may do what. No role needs a table: the functions that others call run as their owner.

CREATE OR REPLACE FUNCTION steady.grant_submitter(role name) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT USAGE ON SCHEMA steady TO %1$I; GRANT SELECT ON steady.calls TO %1$I;
        GRANT EXECUTE ON FUNCTION steady.version, steady.submit, steady.submit_stored, steady.resolve,
            steady.cancel, steady.acknowledge, steady.collect, steady.measure TO %1$I', role);
END $$;

-- Also for `steady journal`, `steady batch` and programs that open the journal.
CREATE OR REPLACE FUNCTION steady.grant_worker(role name) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT USAGE ON SCHEMA steady TO %1$I;
        GRANT EXECUTE ON FUNCTION steady.version, steady.put, steady.claim, steady.select_records,
            steady.select_reports, steady.measure, steady.prune TO %1$I', role);
END $$;

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA steady FROM PUBLIC;

-- A queue is empty one minute and long the next, so no plan may rest on its statistics.
DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY '{submit, submit_stored, resolve, cancel, acknowledge, collect, prune, put,
                            claim, select_records, select_reports, measure}'::text[] LOOP
        EXECUTE format('ALTER FUNCTION steady.%I SECURITY DEFINER
            SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
            SET plan_cache_mode = force_generic_plan SET jit = off
            SET enable_seqscan = off SET enable_bitmapscan = off', name);
    END LOOP;
END $$;
