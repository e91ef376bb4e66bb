PYTHON_TESTS := $(BUILD)/tests/python
TEST_INPUTS += $(PYTHON_TESTS)/libnative.so wheel

$(PYTHON_TESTS)/libnative.so: tests/python/native.c $(FAKE_CUDA)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) -O0 -g -shared -fPIC $< $(FAKE_CUDA_LDFLAGS) -lcuda -o $@
