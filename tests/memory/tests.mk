MEMORY_TESTS := $(BUILD)/tests/memory
MEMORY_TEST_CC = $(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) -g -O0 -fPIC $< $(FAKE_CUDA_LDFLAGS) \
	-L$(MEMORY_TESTS) -Wl,-rpath,'$$ORIGIN' -o $@
TEST_INPUTS += $(MEMORY_TESTS)/program $(MEMORY_TESTS)/sequence $(MEMORY_TESTS)/libconstructor.so

$(MEMORY_TESTS)/libc10.so: tests/memory/pool/c10.c tests/memory/pool/c10.h
	@mkdir -p $(@D)
	$(MEMORY_TEST_CC) -shared -s

$(MEMORY_TESTS)/libc10_cuda.so: tests/memory/pool/c10_cuda.c $(MEMORY_TESTS)/libc10.so $(FAKE_CUDA)
	$(MEMORY_TEST_CC) -shared -s -lc10 -lcuda

$(MEMORY_TESTS)/program: tests/memory/pool/program.c $(MEMORY_TESTS)/libc10_cuda.so
	$(MEMORY_TEST_CC) -lc10_cuda -lc10 -lcuda

$(MEMORY_TESTS)/libconstructor.so: tests/memory/pool/constructor.c $(MEMORY_TESTS)/libc10_cuda.so
	$(MEMORY_TEST_CC) -shared -lc10_cuda -lc10 -lcuda

$(MEMORY_TESTS)/sequence: tests/memory/sequence.c $(FAKE_CUDA)
	@mkdir -p $(@D)
	$(MEMORY_TEST_CC) -lcuda
