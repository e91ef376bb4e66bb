EXPORT_PACKAGES := libprotobuf-c zlib
ATTRIB_CFLAGS += $(call package_cflags,$(EXPORT_PACKAGES))
ATTRIB_LIBS += $(call package_libs,$(EXPORT_PACKAGES))

PROTO_STEMS := $(addprefix $(BUILD)/generated/,pprof.pb-c perfetto.pb-c)
GENERATED_HEADERS += $(PROTO_STEMS:=.h)

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: attrib/views/exports/%.proto \
		| $(BUILD)/prerequisites-found
	@mkdir -p $(@D)
	@protoc-c -I$(<D) --c_out=$(@D) $<

$(call objects_of,$(PROTO_STEMS:=.c)): PART_CFLAGS = $(ATTRIB_CFLAGS)
$(call objects_of,$(wildcard attrib/views/exports/*.c)): $(PROTO_STEMS:=.h)
$(ATTRIB_ARCHIVE): $(call objects_of,$(PROTO_STEMS:=.c))
