# Each test_apps/NAME.cu is compiled once and linked twice: $(BUILD)/apps/NAME for a real GPU, and
# $(BUILD)/fake_apps/NAME for the stand-in CUDA. NAME is built at -O2; NAME-O0 and NAME-O3 share its
# device code. The same rules serve any path under test_apps/: ask for $(BUILD)/apps/FOLDER/NAME.

CUDA_ARCH ?= $(if $(wildcard /dev/nvidia[0-9]*),native,sm_90)
APP_NVCCFLAGS = -std=c++17 -arch=$(CUDA_ARCH) -ccbin $(CXX)
# Sources are named from the repository's root, so a build still finds them in a copy of the tree.
APP_CXXFLAGS = -std=c++17 -g -fdebug-prefix-map=$(CURDIR)=.
CUDA_LIBRARY_DIR := $(firstword $(wildcard $(CUDA_HOME)/lib64 $(CUDA_HOME)/lib))
REAL_CUDA_LDLIBS = -L$(CUDA_LIBRARY_DIR) -L$(CUDA_LIBRARY_DIR)/stubs -Wl,-rpath,$(CUDA_LIBRARY_DIR) \
	-Wl,--as-needed $(APP_LIBS) -lcudart_static -ldl -lrt -pthread

APP_OBJ := $(BUILD)/obj/apps
APP_NAMES := $(patsubst test_apps/%.cu,%,$(wildcard test_apps/*.cu)) \
	$(foreach app,gather softmax mixed spin,$(app)-O0 $(app)-O3)
REAL_APPS := $(addprefix $(BUILD)/apps/,$(APP_NAMES))
# `held` is for --lines, which the stand-in refuses.
FAKE_APPS := $(addprefix $(BUILD)/fake_apps/,$(filter-out held,$(APP_NAMES)))
GPU_INPUTS += $(REAL_APPS) $(patsubst test_apps/%.cu,$(BUILD)/apps/%,$(wildcard test_apps/gpu_only/*.cu))
TEST_INPUTS += $(FAKE_APPS)

# $(call both_links,NAMES) names the two programs of each app, to give them APP_LIBS.
both_links = $(addprefix $(BUILD)/apps/,$(1)) $(addprefix $(BUILD)/fake_apps/,$(1))

$(call both_links,mixed mixed-O0 mixed-O3): APP_LIBS = -lcublas -lcurand
$(call both_links,launches server unloading): APP_LIBS = -lcuda
$(call both_links,memory): APP_LIBS = -lcublas
$(call both_links,forks): APP_LIBS = -Wl,--export-dynamic-symbol=dl_iterate_phdr
$(BUILD)/apps/forks: | $(BUILD)/apps/forks_plugin.so
$(BUILD)/fake_apps/forks: | $(BUILD)/fake_apps/forks_plugin.so
$(BUILD)/apps/gpu_only/holds_and_pools $(BUILD)/apps/gpu_only/memory_kinds: APP_LIBS = -lcuda
$(call both_links,second_client): APP_LIBS = -lcupti
$(call both_links,nested): APP_LIBS = $(CUDA_LIBRARY_DIR)/libcudadevrt.a -lcuda
$(call both_links,nested): $(APP_OBJ)/nested.dlink.o
# The real NVRTC needs no GPU, so it serves the stand-in too.
$(call both_links,runtime_compiled): APP_LIBS = -lcuda $(CUDA_LIBRARY_DIR)/libnvrtc.so \
	-Wl,-rpath,$(CUDA_LIBRARY_DIR)
$(patsubst %,$(APP_OBJ)/%.ii,endings guest second_client): test_apps/settle.cuh
$(APP_OBJ)/failures.ii: test_apps/libraries/third_party/pool.cuh
$(APP_OBJ)/per_thread.ii: APP_EXTRA_NVCCFLAGS = --default-stream per-thread
$(APP_OBJ)/held.ii: APP_EXTRA_NVCCFLAGS = -lineinfo
$(APP_OBJ)/nested.ii: APP_EXTRA_NVCCFLAGS = -rdc=true

# With no build id, the hook must ask the loader at every launch whether the library is still there.
$(call both_links,forks_plugin.so): tests/hook/plugin.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -fdebug-prefix-map=$(CURDIR)=. -shared -fPIC -Wl,--build-id=none $< -o $@

# The slow part, device code and all. What is left is plain C++.
$(APP_OBJ)/%.ii: test_apps/%.cu test_apps/support.cuh
	@mkdir -p $(@D)
	$(NVCC) $(APP_NVCCFLAGS) $(APP_EXTRA_NVCCFLAGS) --cuda $< -o $@

$(APP_OBJ)/%-O0.o: $(APP_OBJ)/%.ii
	$(CXX) $(APP_CXXFLAGS) -O0 -c $< -o $@

$(APP_OBJ)/%-O3.o: $(APP_OBJ)/%.ii
	$(CXX) $(APP_CXXFLAGS) -O3 -c $< -o $@

$(APP_OBJ)/%.o: $(APP_OBJ)/%.ii
	$(CXX) $(APP_CXXFLAGS) -O2 -c $< -o $@

# Uncompressed, so that the stand-in can hand the cubin to CUPTI's client.
$(APP_OBJ)/%.dlink.o: $(APP_OBJ)/%.o
	$(NVCC) $(APP_NVCCFLAGS) --no-compress -dlink $< -o $@

$(BUILD)/apps/%: $(APP_OBJ)/%.o
	@mkdir -p $(@D)
	$(CXX) $(filter %.o,$^) $(REAL_CUDA_LDLIBS) -o $@

$(BUILD)/fake_apps/%: $(APP_OBJ)/%.o $(FAKE_CUDA)
	@mkdir -p $(@D)
	$(CXX) $(filter %.o,$^) $(FAKE_CUDA_LDFLAGS) $(APP_LIBS) $(FAKE_CUDART_STATIC) -o $@

.PHONY: apps
apps: $(REAL_APPS)
