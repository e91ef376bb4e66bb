MADE_UP_PROFILE := $(BUILD)/tests/made_up_profile
TEST_INPUTS += $(MADE_UP_PROFILE)

$(BUILD)/obj/tests/web/%.o: PART_CFLAGS = $(ATTRIB_CFLAGS)

$(MADE_UP_PROFILE): $(BUILD)/obj/tests/web/made_up_profile.o $(ATTRIB_ARCHIVE) $(SYMBOLIZER_ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE_FLAGS) $(LDFLAGS) $^ $(ATTRIB_LIBS) -o $@
