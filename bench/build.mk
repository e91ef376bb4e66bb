BENCH := $(BUILD)/bench
BENCH_INPUTS := $(BENCH)/libfloor.so $(BENCH)/launches $(BENCH)/algorithms
GPU_INPUTS += $(BENCH_INPUTS)

$(BUILD)/obj/bench/floor.o: PART_CFLAGS = $(HOOK_CFLAGS)
$(BUILD)/obj/bench/floor.o: SANITIZE_FLAGS =

$(BENCH)/libfloor.so: $(call objects_of,bench/floor.c $(filter-out %/hook.c,$(HOOK_SOURCES)))
	@mkdir -p $(@D)
	$(CC) $(HOOK_LTO) $(HOOK_LDFLAGS) $(LDFLAGS) $^ -ldl -o $@

$(BENCH)/launches $(BENCH)/algorithms: $(BENCH)/%: bench/%.cu bench/workload.cuh
	@mkdir -p $(@D)
	$(NVCC) $(APP_NVCCFLAGS) -O2 -g -Xcompiler -fdebug-prefix-map=$(CURDIR)=. $< -o $@

# BENCH_OPTIONS are bench/overhead.py's: try --help.
.PHONY: bench
bench: all $(BENCH_INPUTS)
	python3 bench/overhead.py --build $(BUILD) $(BENCH_OPTIONS)
	python3 bench/python_overhead.py --build $(BUILD)
	python3 bench/memory_overhead.py --build $(BUILD)

.PHONY: bench-long-run
bench-long-run: all $(BENCH)/libfloor.so $(BENCH)/launches
	python3 bench/long_run.py --build $(BUILD) $(BENCH_OPTIONS)
	python3 bench/python_switches.py --build $(BUILD)

include bench/symbolize.mk
include bench/scale.mk
include bench/merge.mk
