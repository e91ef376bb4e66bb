# Each fuzz_NAME.c is a target. `make test` runs it on seeded mutations. `make fuzz` runs each under
# libFuzzer (which needs clang) for FUZZ_SECONDS, and `make fuzz-NAME` runs one. Corpora and the
# inputs of any failure stay in $(BUILD)/fuzzing.
FUZZ_SECONDS ?= 600
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZING := $(BUILD)/fuzzing
FUZZ_LINKED = $(BUILD)/obj/tests/fuzz/profile_sample.o $(BUILD)/obj/libunit_helpers.a \
	$(ATTRIB_ARCHIVE) $(SYMBOLIZER_ARCHIVE)
UNIT_PROGRAMS += $(FUZZ_NAMES:%=$(BUILD)/seeded/%)

$(BUILD)/obj/tests/fuzz/%.o: PART_CFLAGS = $(ATTRIB_CFLAGS)

$(BUILD)/seeded/%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(BUILD)/obj/tests/fuzz/seeded.o $(FUZZ_LINKED)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE_FLAGS) $(LDFLAGS) $^ $(ATTRIB_LIBS) -o $@

$(BUILD)/libfuzzer/%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(FUZZ_LINKED)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE_FLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(ATTRIB_LIBS) -o $@

.PHONY: fuzz fuzzers $(FUZZ_NAMES:%=fuzz-%)
fuzz: $(FUZZ_NAMES:%=fuzz-%)

fuzzers:
	@$(MAKE) BUILD=$(FUZZING) CC=clang CFLAGS='-O1 -g' SANITIZE=address,undefined,fuzzer-no-link \
		$(FUZZ_NAMES:%=$(FUZZING)/seeded/%) $(FUZZ_NAMES:%=$(FUZZING)/libfuzzer/%)

$(FUZZ_NAMES:%=fuzz-%): fuzz-%: fuzzers
	@mkdir -p $(FUZZING)/corpus/$*
	$(FUZZING)/seeded/$* $(FUZZING)/corpus/$*
	G_SLICE=always-malloc G_DEBUG=fatal-criticals $(FUZZING)/libfuzzer/$* $(FUZZING)/corpus/$* \
		-max_total_time=$(FUZZ_SECONDS) -timeout=20 -malloc_limit_mb=512 -print_final_stats=1 \
		-artifact_prefix=$(FUZZING)/$*-
