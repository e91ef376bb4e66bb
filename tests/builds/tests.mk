# nvcc's part of test_apps/builds/ is done here. The tests compile and link the rest in many ways.

BUILDS_OBJ := $(APP_OBJ)/builds
BUILDS_APPS := frames program plugin_host plugin_one.so plugin_two.so
GPU_INPUTS += $(addprefix $(BUILD)/apps/builds/,$(BUILDS_APPS))
TEST_INPUTS += $(addprefix $(BUILD)/fake_apps/builds/,$(BUILDS_APPS)) \
	$(BUILDS_OBJ)/program-clang.ii $(BUILDS_OBJ)/host.ii $(BUILDS_OBJ)/host-clang.ii

BUILDS_HEADERS := test_apps/builds/program.h test_apps/builds/third_party/launcher.cuh
$(BUILDS_OBJ)/program.ii: $(BUILDS_HEADERS)

$(BUILDS_OBJ)/program-clang.ii: test_apps/builds/program.cu $(BUILDS_HEADERS)
	@mkdir -p $(@D)
	$(NVCC) -std=c++17 -arch=$(CUDA_ARCH) -ccbin clang++ --cuda $< -o $@

$(BUILDS_OBJ)/host.ii: test_apps/builds/host.cpp $(BUILDS_HEADERS)
	@mkdir -p $(@D)
	$(CXX) $(CUDA_CFLAGS) -fno-working-directory -E $< -o $@

$(BUILDS_OBJ)/host-clang.ii: test_apps/builds/host.cpp $(BUILDS_HEADERS)
	@mkdir -p $(@D)
	clang++ $(CUDA_CFLAGS) -E $< -o $@

$(call both_links,builds/program): $(BUILDS_OBJ)/host.o

# The plug-ins and their host share one runtime, which outlives each plug-in.
$(BUILDS_OBJ)/plugin_%.o: APP_CXXFLAGS += -fPIC
$(call both_links,builds/plugin_host): APP_LIBS = -lcudart

$(BUILD)/apps/builds/%.so: $(BUILDS_OBJ)/%.o
	@mkdir -p $(@D)
	$(CXX) -shared $< -L$(CUDA_LIBRARY_DIR) -Wl,-rpath,$(CUDA_LIBRARY_DIR) -lcudart -o $@

$(BUILD)/fake_apps/builds/%.so: $(BUILDS_OBJ)/%.o $(FAKE_CUDA)
	@mkdir -p $(@D)
	$(CXX) -shared $< $(FAKE_CUDA_LDFLAGS) $(FAKE_CUDART_SHARED) -o $@
