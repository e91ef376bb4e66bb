# make bench-symbolize BINARY=PATH [DEBUG_FILE=PATH]: docs/performance.md names a suitable binary.
.PHONY: bench-symbolize
bench-symbolize: $(BUILD)/tests/symbolize
	$(if $(BINARY),,$(error name a large program with BINARY=PATH, and its DEBUG_FILE=PATH if it is stripped))
	bench/symbolize.py --symbolize $< $(BINARY) $(DEBUG_FILE)
