# The programs in test_apps/libraries/, built by the rules of test_apps/build.mk.
LIBRARY_APPS := libraries/algorithms libraries/frameworks
TEST_INPUTS += $(addprefix $(BUILD)/fake_apps/,$(LIBRARY_APPS) libraries/frameworks-O0)
GPU_INPUTS += $(addprefix $(BUILD)/apps/,$(LIBRARY_APPS) libraries/frameworks-O0 \
	libraries/libarrays.so)

$(APP_OBJ)/libraries/%.ii: APP_EXTRA_NVCCFLAGS = --extended-lambda -Xcompiler -fopenmp
$(APP_OBJ)/libraries/frameworks.ii: $(wildcard test_apps/libraries/*/*.cuh)
$(APP_OBJ)/libraries/frameworks.o $(APP_OBJ)/libraries/frameworks-O0.o: APP_CXXFLAGS += -fopenmp

FRAMEWORK_APPS := libraries/frameworks libraries/frameworks-O0
$(call both_links,$(FRAMEWORK_APPS)): APP_LIBS = -fopenmp -L$(@D) -larrays -Wl,-rpath,'$$ORIGIN' \
	-Wl,--allow-shlib-undefined
$(addprefix $(BUILD)/apps/,$(FRAMEWORK_APPS)): $(BUILD)/apps/libraries/libarrays.so
$(addprefix $(BUILD)/fake_apps/,$(FRAMEWORK_APPS)): $(BUILD)/fake_apps/libraries/libarrays.so

$(BUILD)/apps/libraries/libarrays.so: test_apps/libraries/arrays.c
	@mkdir -p $(@D)
	$(CC) $(CUDA_CFLAGS) -O2 -fPIC -shared -s $< -L$(CUDA_LIBRARY_DIR)/stubs -lcuda -o $@

$(BUILD)/fake_apps/libraries/libarrays.so: test_apps/libraries/arrays.c $(FAKE_CUDA)
	@mkdir -p $(@D)
	$(CC) $(CUDA_CFLAGS) -O2 -fPIC -shared -s $< $(FAKE_CUDA_LDFLAGS) -lcuda -o $@
