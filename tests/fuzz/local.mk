# make fuzz [FUZZ_SECONDS=600] [FUZZ_TARGETS='reply link'] fuzzes each target for that long, going
# on from its last corpus. make check-fuzz starts afresh and stops after a fixed number of inputs.
FUZZ_TARGETS = batch deadline group key_field link options rate_limit redaction reply retry_after \
	traceparent
FUZZ_TARGETS += event_stream json secrets
FUZZ_TARGETS += rules
FUZZ_CFLAGS = -O1 -g
FUZZ_EACH = printf '%s\n' $(FUZZ_TARGETS) | \
	xargs -P "$$(nproc)" -I{} $(srcdir)/tests/fuzz/run tests/fuzz/fuzzer

.PHONY: fuzz check-fuzz
fuzz: tests/fuzz/fuzzer
	@$(FUZZ_EACH) tests/fuzz/found {} -max_total_time="$${FUZZ_SECONDS:-60}"

check-fuzz: tests/fuzz/fuzzer
	@rm -rf tests/fuzz/checked
	@$(FUZZ_EACH) tests/fuzz/checked {} -seed="$${TEST_SEED:-1}" -runs=3000 -reload=0

fuzzed_files = $(lib_libcore_la_SOURCES)
fuzzed_files += src/batch/lines.c
fuzzed_files += src/batch/split.c
fuzzed_files += src/batch/table.c
fuzzed_files += src/input.c
fuzzed_files += src/say.c
fuzzed_files += src/signals.c

fuzzer_files =
fuzzer_files += tests/fuzz/batch.c
fuzzer_files += tests/fuzz/deadline.c
fuzzer_files += tests/fuzz/event_stream.c
fuzzer_files += tests/fuzz/fuzz.c
fuzzer_files += tests/fuzz/fuzz.h
fuzzer_files += tests/fuzz/group.c
fuzzer_files += tests/fuzz/json.c
fuzzer_files += tests/fuzz/key_field.c
fuzzer_files += tests/fuzz/link.c
fuzzer_files += tests/fuzz/options.c
fuzzer_files += tests/fuzz/peer.c
fuzzer_files += tests/fuzz/peer.h
fuzzer_files += tests/fuzz/rate_limit.c
fuzzer_files += tests/fuzz/redaction.c
fuzzer_files += tests/fuzz/reply.c
fuzzer_files += tests/fuzz/retry_after.c
fuzzer_files += tests/fuzz/secrets.c
fuzzer_files += tests/fuzz/rules.c
fuzzer_files += tests/fuzz/traceparent.c

tests/fuzz/fuzzer: $(fuzzer_files) $(fuzzed_files)
	$(AM_V_CCLD)$(srcdir)/tests/fuzz/build $@ \
		'-std=c11 $(WARNINGS) $(WERROR_CFLAGS) $(TEST_CPPFLAGS) $(FUZZ_CFLAGS)' \
		'$(lib_libcore_la_LIBADD) $(SQLITE_LIBS)' $(fuzzer_files) $(fuzzed_files)

CLEANFILES += tests/fuzz/fuzzer
EXTRA_DIST += $(fuzzer_files) tests/fuzz/build tests/fuzz/run tests/fuzz/seeds tests/fuzz/words
