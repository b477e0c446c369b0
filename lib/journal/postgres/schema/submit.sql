-- Submitting calls.

CREATE OR REPLACE FUNCTION steady.refuse(message text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE invalid_parameter_value USING MESSAGE = 'steady: ' || message;
END $$;

-- True if the id is new, and false if it is known with this digest.
CREATE OR REPLACE FUNCTION steady.add(id text, digest bytea, fingerprint bytea, request bytea,
                                      queue text, key text, key_is_generated boolean,
                                      run_at timestamptz)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    control CONSTANT text := '[\u0001-\u001f\u007f]';
    added bigint;
BEGIN
    -- A database in SQL_ASCII would store other bytes, and then refuse to give them to a worker.
    IF id IS NULL OR octet_length(convert_to(id, 'UTF8')) NOT BETWEEN 1 AND 1024 THEN
        PERFORM steady.refuse('an id must have from 1 to 1024 bytes');
    ELSIF octet_length(convert_to(queue, 'UTF8')) NOT BETWEEN 1 AND 255 OR queue ~ control THEN
        PERFORM steady.refuse('"queue" must be one line of text, of 1 to 255 bytes');
    ELSIF convert_to(key, 'UTF8') = '' OR key ~ control THEN
        PERFORM steady.refuse('"idempotency_key" must be one line of text, and not empty');
    ELSIF NOT isfinite(run_at) THEN
        PERFORM steady.refuse('run_at must be finite');
    END IF;
    INSERT INTO steady.requests AS r (id, digest, request) VALUES (add.id, add.digest, add.request)
    ON CONFLICT DO NOTHING RETURNING r.number INTO added;
    IF added IS NOT NULL THEN
        INSERT INTO steady.pending (number, revision, sender, due_at, queue, key, key_is_generated,
                                    fingerprint)
        VALUES (added, steady.new_token(), -1, coalesce(run_at, now()), add.queue, add.key,
                add.key_is_generated, add.fingerprint);
        PERFORM pg_notify('steady_due', queue);
    ELSIF NOT EXISTS (SELECT FROM steady.requests r WHERE r.id = add.id AND r.digest = add.digest)
      AND NOT EXISTS (SELECT FROM steady.records r
                      WHERE r.id = add.id AND r.fingerprint = add.fingerprint) THEN
        -- SQL and the library each have their own kind of digest.
        RAISE unique_violation USING MESSAGE = format('steady: id %s is in the journal with %s',
            to_json(id), CASE WHEN EXISTS (SELECT FROM steady.requests r WHERE r.id = add.id
                                           AND length(r.digest) <> length(add.digest))
                THEN 'a request that was submitted another way, and may differ'
                ELSE 'another request' END);
    END IF;
    RETURN added IS NOT NULL;
END $$;

-- The first header, login, query parameter or field of a row that holds a secret. The names are
-- those that the library knows. The row is stored whole, so its meta counts too.
CREATE OR REPLACE FUNCTION steady.find_secret(fields jsonb, public_fields text[])
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    names CONSTANT text :=
        'accesskey|accesstoken|apikey|apisecret|apitoken|appsecret|authtoken|cardnumber|'
        'clientassertion|clientsecret|confirmpassword|credentials|creditcardnumber|'
        'currentpassword|cvc|cvc2|cvv|cvv2|idtoken|newpassword|oldpassword|otp|passphrase|'
        'passwd|password|passwordconfirmation|pin|privatekey|privatetoken|pwd|refreshtoken|'
        'secret|secretaccesskey|secretkey|securitycode|sessiontoken|sig|xamzsecuritytoken|'
        'xamzsignature|xapikey|xgoogsignature';
    query_names CONSTANT text :=
        'accesskeyid|appkey|assertion|auth|authkey|authorization|awsaccesskeyid|bearer|'
        'bearertoken|clientkey|consumersecret|cookie|credential|csrf|csrftoken|hmac|jwt|'
        'key|oauthsignature|oauthtoken|pass|passcode|securitykey|securitytoken|session|'
        'sessionkey|sign|signature|subscriptionkey|token|transactionkey|xamzcredential|'
        'xgoogcredential|xsrf|xsrftoken';
    cards CONSTANT text := '(?:card|creditcard|paymentmethod|source)s?';
    header_signs CONSTANT text :=
        'apikey|assertion|authentication|authori[sz]|bearer|cookie|credential|[cx]srf|hmac|jwt|'
        'pass(code|phrase|w)|pwd|secret|session|signature|(auth|key|token)([^a-z]|$)|'
        '(^|[^a-z])(cv[cv]|otp|pass|pin|sign?)([^a-z]|$)';
    query text := translate(replace(lower(substring(fields->>'url' FROM '\?[^#]*')), '%5f', ''),
                            '_-', '');
    body text := coalesce(fields->>'json', fields->>'form', fields->>'body');
    -- All that may hold fields. A value can be a document of its own, so escapes are undone.
    markup text := translate(lower(concat(query, '&', body, '&', fields->>'meta')), '_-', '');
    escape text[];
    packed text;
    xml text;
    json_start CONSTANT text := '(?:[{,]"|[.[])';
    json_end CONSTANT text := '\]?":(?!""|null|true|false)';
    form_start CONSTANT text := '[&.[]';
    form_end CONSTANT text := '\]?=[^&]';
    -- An attribute, or an element with text, a child or an attribute other than its type.
    attribute_start CONSTANT text := '<[^<>]*\s(?!xmlns)(?:\w+:)?';
    attribute_end CONSTANT text := '\s*=\s*["''](?!["'']|true|false)';
    element_start CONSTANT text := '<(?:\w+:)?';
    element_end CONSTANT text :=
        '(?:(?:\s[^<>]*)?(?<!/)>(?!\s*(?:true|false)?\s*</)|(?:\s[^<>]*)?\s(?!xmlns|xsi:|type=)[\w:]+'
        || attribute_end || ')';
    card_path CONSTANT text := '(?:\]?\[\d*\])*(?:\]?\[|\.)number';
BEGIN
    IF fields->>'url' ~ '^[^/?#]*://[^/?#]*@' THEN
        RETURN 'the login in "url"';
    END IF;
    IF markup ~ '[%+\\;]' THEN
        markup := regexp_replace(regexp_replace(markup, '\\+[nrt]|\+|%(?:20|0[9ad])', ' ', 'g'),
                                 '\\+|%5[cf]', '', 'g');
        FOREACH escape SLICE 1 IN ARRAY '{{%22,\"}, {%27,''}, {%2c,\,}, {%2f,/}, {%3a,:}, {%3c,<},
                {%3d,=}, {%3e,>}, {%5b,[}, {%5d,]}, {%7b,\{}, {%7d,\}}, {&lt;,<}, {&gt;,>},
                {&quot;,\"}, {&#34;,\"}, {&#39;,''}}'::text[] LOOP
            markup := replace(markup, escape[1], escape[2]);
        END LOOP;
    END IF;
    packed := translate(markup, E' \t\r\n', '');
    xml := CASE WHEN strpos(markup, '<') > 0 THEN markup END;
    -- Most rows have none of the words, and are spared the dear search.
    IF NOT fields ? 'headers' AND xml IS NULL AND NOT
       string_to_array(translate(packed, '[].&=?', '""""""'), '"')
       && string_to_array(concat_ws('|', names, 'number', CASE WHEN query <> '' THEN query_names END), '|') THEN
        RETURN NULL;
    END IF;
    RETURN (
        WITH syntaxes (text, start, ending, to_number) AS (VALUES
            (packed, json_start, json_end,
             '(?:":"?(?:\[(?:\{[^{}]*\},)*)?\{(?:[^{}]*,)?"number|' || card_path || ')'),
            (CASE WHEN body !~ '^\s*[{[<]' THEN packed END, form_start, form_end, card_path),
            (xml, attribute_start, attribute_end, '\.number'),
            (xml, element_start, element_end, '(?:\s[^<>]*)?(?<!/)>(?:(?!</(?:\w+:)?' || cards || '>).)*'
                                              || element_start || 'number'),
            (xml, element_start, attribute_end, '(?:\s[^<>]*)?\snumber'))
        SELECT format('the %s "%s"', place, name) FROM (
            SELECT 'header', key FROM jsonb_each_text(fields->'headers')
            WHERE value IS NOT NULL AND key ~* header_signs AND key !~* 'idempoten|^access-control-'
            UNION ALL
            SELECT 'query parameter', hit[1]
            FROM regexp_matches(query, '[?&](' || names || '|' || query_names || ')=[^&]', 'g') hit
            UNION ALL
            SELECT 'field', hit[1] FROM syntaxes, regexp_matches(text, start || '(' || names || ')' || ending, 'g') hit
            UNION ALL
            SELECT 'field', 'number' FROM syntaxes
            WHERE strpos(text, 'number') > 0 AND text ~ (start || cards || to_number || ending)
        ) secrets (place, name)
        WHERE translate(lower(name), '_-', '') <> ALL (
            SELECT translate(lower(listed), '_-', '') FROM unnest(public_fields) listed
            WHERE listed IS NOT NULL)
        LIMIT 1);
END $$;

-- A row's fields, checked, and without those that are null.
CREATE OR REPLACE FUNCTION steady.read_row(request json) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    types CONSTANT jsonb := '{"url": "string", "method": "string", "headers": "object", "json": "",
        "form": "object", "body": "string", "idempotency_key": "string or number",
        "scope": "string or number", "id": "string or number", "meta": "", "queue": "string"}';
    -- jsonb holds no NUL. What is stored and sent is the request as typed.
    typed text := replace(request::text, '\u0000', '\u0001');
    fields jsonb;
    member record;
    seen text[] := '{}';
BEGIN
    IF json_typeof(request) IS DISTINCT FROM 'object' THEN
        PERFORM steady.refuse('a request is a JSON object, like {"url": "/v1/charges", "json": {}}');
    ELSIF octet_length(request::text) > 16 << 20 THEN
        PERFORM steady.refuse('a request may have at most 16 MiB');
    END IF;
    fields := typed;
    FOR member IN SELECT key, jsonb_typeof(fields->key) AS type
                  FROM json_object_keys(typed::json) key LOOP
        IF NOT types ? member.key THEN
            PERFORM steady.refuse(format(
                'unknown field %s; the fields are url, method, headers, json, form, body, '
                'idempotency_key, scope, queue, id and meta', to_json(left(member.key, 60))));
        ELSIF member.key = ANY (seen) THEN
            PERFORM steady.refuse(format('"%s" is given twice', member.key));
        ELSIF member.type = 'null' THEN
            fields := fields - member.key;
        ELSIF types->>member.key <> '' AND strpos(types->>member.key, member.type) = 0 THEN
            PERFORM steady.refuse(format('"%s" must be a JSON %s', member.key, types->>member.key));
        END IF;
        seen := seen || member.key;
    END LOOP;
    IF NOT fields ? 'url' THEN
        PERFORM steady.refuse('"url" is missing');
    ELSIF fields->>'url' ~* '^(?!https?:)[^:/?#]*://|[\u0001-\u0020]' THEN
        PERFORM steady.refuse('"url" must be an http or https URL, or a relative one, with spaces '
                              'percent-encoded');
    ELSIF fields->>'method' !~ '^[A-Za-z0-9!#$%&''*+.^_`|~-]+$' THEN
        PERFORM steady.refuse('"method" must be one word, like POST');
    ELSIF (fields ? 'json')::int + (fields ? 'form')::int + (fields ? 'body')::int > 1 THEN
        PERFORM steady.refuse('only one of "json", "form" and "body" may be given');
    ELSIF fields ? 'headers' THEN
        PERFORM steady.refuse(format('the header %s in "headers" must have a plain name and one line '
                                     'of text', to_json(left(key, 60))))
        FROM jsonb_each(fields->'headers')
        WHERE key !~ '^[A-Za-z0-9!#$%&''*+.^_`|~-]+$' OR jsonb_typeof(value) IN ('object', 'array')
           OR value #>> '{}' ~ '[\r\n]';
    END IF;
    RETURN fields;
END $$;

-- Leaves a call for a worker, in the caller's transaction. The request is a row of a batch. True if
-- the id is new, and false for the same request again.
CREATE OR REPLACE FUNCTION steady.submit(id text, request json, run_at timestamptz DEFAULT now(),
                                         public_fields text[] DEFAULT '{}')
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    fields jsonb := steady.read_row(request);
    secret text := steady.find_secret(fields, public_fields);
    method text := upper(coalesce(fields->>'method',
        CASE WHEN fields ?| '{json,form,body}' THEN 'POST' ELSE 'GET' END));
    headers jsonb;
    own_key text := CASE WHEN jsonb_typeof(fields->'idempotency_key') = 'number'
                         THEN trim_scale((fields->'idempotency_key')::numeric)::text
                         ELSE fields->>'idempotency_key' END;
BEGIN
    IF fields->>'id' <> id THEN
        PERFORM steady.refuse('"id" differs from the id that the call is submitted under');
    ELSIF secret IS NOT NULL THEN
        PERFORM steady.refuse(secret || ' holds a secret, and the journal stores none: give '
            'credentials to the worker, and name what is no secret in public_fields');
    END IF;
    IF fields ? 'headers' THEN
        SELECT jsonb_object_agg(lower(key), value) INTO headers FROM jsonb_each(fields->'headers')
        WHERE lower(key) <> ALL ('{baggage, content-length, date, traceparent, tracestate,
                                   user-agent, x-amz-date, x-request-id}');
        own_key := coalesce(own_key, headers->>'idempotency-key', headers->>'cko-idempotency-key',
                            headers->>'paypal-request-id');
    END IF;
    RETURN steady.add(
        id,
        sha256(convert_to(jsonb_build_array(
            method, headers, fields - '{id, meta, queue, scope, method, headers}'::text[])::text,
            'UTF8')),
        NULL, convert_to(btrim(request::text, E' \t\r\n'), 'UTF8'),
        coalesce(fields->>'queue', 'default'),
        coalesce(own_key, CASE WHEN method IN ('POST', 'PUT', 'PATCH') THEN gen_random_uuid()::text END),
        own_key IS NULL, run_at);
END $$;

-- For steady_postgres_submit.
CREATE OR REPLACE FUNCTION steady.submit_stored(id text, fingerprint bytea, request bytea, queue text,
                                                key text, key_is_generated boolean, delay_ms bigint)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF octet_length(request) > 16 << 20 THEN
        PERFORM steady.refuse('a request may have at most 16 MiB');
    END IF;
    RETURN steady.add(id, fingerprint, fingerprint, request, queue, key, key_is_generated,
                      now() + delay_ms * interval '1 ms');
END $$;

