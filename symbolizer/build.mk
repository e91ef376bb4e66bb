SYMBOLIZER_PACKAGES := libdw libelf glib-2.0 libzstd libdeflate
SYMBOLIZER_CFLAGS := $(call package_cflags,$(SYMBOLIZER_PACKAGES))
# libiberty comes as a static library only.
SYMBOLIZER_LIBS := -liberty $(call package_libs,$(SYMBOLIZER_PACKAGES)) -ldl
SYMBOLIZER_SOURCES := $(shell find symbolizer -name '*.c' | sort)
SYMBOLIZER_ARCHIVE := $(BUILD)/obj/libsymbolizer.a

$(BUILD)/obj/symbolizer/%.o: PART_CFLAGS = $(SYMBOLIZER_CFLAGS)

$(SYMBOLIZER_ARCHIVE): $(call objects_of,$(SYMBOLIZER_SOURCES))
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) rcs $@ $^
