BROWSE_TOOLS := $(BUILD)/tests/write_large_profile $(BUILD)/tests/attrib_counting_scans
TEST_INPUTS += $(BROWSE_TOOLS)

$(BUILD)/obj/tests/browse/%.o: PART_CFLAGS = $(ATTRIB_CFLAGS)

$(BUILD)/tests/write_large_profile: $(BUILD)/obj/tests/browse/write_large_profile.o $(ATTRIB_ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE_FLAGS) $(LDFLAGS) $^ $(ATTRIB_LIBS) -o $@

# The command itself, with every pass over the events going through count_scans.c.
$(BUILD)/tests/attrib_counting_scans: $(BUILD)/obj/tests/browse/count_scans.o \
		$(BUILD)/obj/attrib/main.o $(ATTRIB_ARCHIVE) $(SYMBOLIZER_ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE_FLAGS) $(LDFLAGS) -Wl,--wrap=profile_scan $^ $(ATTRIB_LIBS) -o $@
