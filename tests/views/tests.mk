WRITE_PROFILE := $(BUILD)/tests/write_profile
TEST_INPUTS += $(WRITE_PROFILE)

$(BUILD)/obj/tests/views/%.o: PART_CFLAGS = $(ATTRIB_CFLAGS)

$(WRITE_PROFILE): $(BUILD)/obj/tests/views/write_profile.o $(ATTRIB_ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE_FLAGS) $(LDFLAGS) $^ $(ATTRIB_LIBS) -o $@
