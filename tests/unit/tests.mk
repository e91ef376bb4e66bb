# Each tests/unit/test_NAME.c is one cmocka program. The other C files there are shared helpers.
UNIT_SOURCES := $(wildcard tests/unit/test_*.c)
UNIT_HELPERS := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c))
UNIT_PROGRAMS += $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(UNIT_SOURCES))

$(BUILD)/obj/tests/unit/%.o: PART_CFLAGS = $(ATTRIB_CFLAGS)

$(BUILD)/obj/libunit_helpers.a: $(call objects_of,$(UNIT_HELPERS))
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/obj/libunit_helpers.a $(ATTRIB_ARCHIVE) \
		$(SYMBOLIZER_ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE_FLAGS) $(LDFLAGS) $^ $(ATTRIB_LIBS) -lcmocka -o $@
