SYMBOLIZE := $(BUILD)/tests/symbolize
TEST_INPUTS += $(SYMBOLIZE)

$(BUILD)/obj/tests/symbolizer/%.o: PART_CFLAGS = $(SYMBOLIZER_CFLAGS)

$(SYMBOLIZE): $(BUILD)/obj/tests/symbolizer/symbolize.o $(SYMBOLIZER_ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE_FLAGS) $(LDFLAGS) $^ $(SYMBOLIZER_LIBS) -o $@

# The tests take the copy that is beside $ATTRIB, and `make test` points that at the sanitized tree.
.PHONY: sanitized-symbolize
test-end-to-end: sanitized-symbolize
sanitized-symbolize:
	@+$(parallel_make) $(sanitizing) $(SANITIZED)/tests/symbolize
