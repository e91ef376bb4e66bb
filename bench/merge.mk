# make bench-merge [RANKS='N...']: needs no GPU.
$(BUILD)/obj/bench/merge_ranks.o: PART_CFLAGS = $(ATTRIB_CFLAGS)

$(BUILD)/bench/merge_ranks: $(call objects_of,bench/merge_ranks.c) $(ATTRIB_ARCHIVE) \
		$(SYMBOLIZER_ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE_FLAGS) $(LDFLAGS) $^ $(ATTRIB_LIBS) -o $@

.PHONY: bench-merge
bench-merge: $(ATTRIB) $(BUILD)/bench/merge_ranks
	python3 bench/merge.py --build $(BUILD) $(RANKS)
