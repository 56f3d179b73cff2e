# A front for CMakePresets.json. Each target first installs the packages that it lacks.

BUILD_PACKAGES := g++ ccache cmake ninja-build flatbuffers-compiler flatbuffers-compiler-dev \
  libbenchmark-dev libboost-graph-dev libcli11-dev libeigen3-dev libfast-float-dev \
  libflatbuffers-dev libfmt-dev libgmock-dev libgtest-dev libjemalloc-dev libonnx-dev \
  libprotobuf-dev libspdlog-dev nlohmann-json3-dev protobuf-compiler
INSTALL := sh .ci/install-packages
VENV := .venv/bin
PYTEST := REAXIS=$(CURDIR)/build/reaxis $(VENV)/pytest

# With relative paths, every checkout shares one cache.
export CMAKE_CXX_COMPILER_LAUNCHER ?= ccache
export CCACHE_BASEDIR ?= $(CURDIR)
export PIP_DISABLE_PIP_VERSION_CHECK := 1

# `make lint FILES=...` checks only these C++ files.
FILES = $(shell find core passes frontends tests examples -name '*.cpp' -o -name '*.h')
TYPED_PYTHON = $(shell find .ci frontends tests examples -name '*.py' \
  -not -path 'tests/e2e/*' -not -path 'tests/package/*')

.NOTPARALLEL:
.PHONY: all configure programs demo test test-slow test-random test-differential test-report
.PHONY: test-quantized bench bench-targets bench-speed prices sanitize fuzz bless lint test-includes format clean help

all: configure ## Build an optimized build/reaxis
	cmake --build --preset release --target reaxis

configure:
	@$(INSTALL) $(BUILD_PACKAGES)
	@cmake --preset release --log-level=WARNING >/dev/null

programs: configure
	cmake --build --preset release

$(VENV)/.installed: tests/requirements.txt
	@$(INSTALL) ca-certificates python3 python3-venv
	python3 -m venv .venv
	$(VENV)/pip install --quiet -r $<
	@touch $@

demo: all ## Convert an example model and show the result
	build/reaxis opt examples/classifier.rx
	build/reaxis convert examples/classifier.rx --to NHWC -o build/classifier.nhwc.onnx
	build/reaxis opt build/classifier.nhwc.onnx

test: programs $(VENV)/.installed ## Run the C++ tests, the examples and the end-to-end tests
	ctest --preset release
	$(PYTEST)

test-slow: all $(VENV)/.installed ## Run the wide end-to-end tests
	$(PYTEST) -m slow

test-quantized: all $(VENV)/.installed ## Quantize three whole models, test their TFLite files, and time them
	$(PYTEST) -m slow tests/e2e/tflite/test_tflite_quantized_models.py
	@for file in build/quantized/*.*.tflite; do echo $$file; \
	  $(VENV)/python tests/judge/cpu.py $$file $${file%%.*}.tflite || exit; done

test-random: programs ## Convert 100,000 random graphs
	REAXIS_GRAPHS=100000 build/reaxis_tests --gtest_filter='ConvertLayoutProperty.*'

# DIFFERENTIAL takes the flags of tests/e2e/differential, such as --seeds and --jobs.
test-differential: all $(VENV)/.installed ## Judge 5,000 random ONNX graphs with the runtimes
	PYTHONPATH=tests/e2e $(VENV)/python -m differential build/reaxis $(DIFFERENTIAL)

test-report: all $(VENV)/.installed ## Test the HTML report in Chromium, and .dot files in Graphviz
	@$(INSTALL) chromium chromium-driver graphviz
	$(PYTEST) -m browser

# BENCH_TARGETS takes the flags of tests/bench/targets.py. By default it has the models of BENCH.
BENCH_TARGETS = $(filter --models $(basename $(notdir $(wildcard tests/data/corpus/*))),$(BENCH))
bench-targets: all build/venv-devices/.installed build/vulkan/.installed ## Count the models that each back end runs wholly; needs micromamba
	$(VENV)/python tests/bench/targets.py $(BENCH_TARGETS)

# BENCH_SPEED takes the flags of tests/bench/speed.py, such as --models and --targets.
bench-speed: all build/venv-devices/.installed ## Time the results against litert-torch's, and with and without forms
	$(VENV)/python tests/bench/speed.py $(BENCH_SPEED)

TARGET = xnnpack
prices: all build/venv-devices/.installed ## Fit the prices of TARGET to this machine, in build/TARGET.json
	$(VENV)/python tests/bench/fit_prices.py $(TARGET) build/$(TARGET).json

# BENCH takes the flags of tests/bench/run.py, such as --models, --peers and --times-only.
bench: bench-targets $(if $(BENCH),,bench-speed) $(foreach name,peers onnx2tf litert-torch,build/venv-$(name)/.installed) ## Print the tables of docs/reference/benchmarks.md
	cmake --build --preset release --target reaxis_bench
	$(VENV)/python tests/bench/run.py --peers-python build/venv-peers/bin/python \
	  --onnx2tf-python build/venv-onnx2tf/bin/python \
	  --litert-torch-python build/venv-litert-torch/bin/python $(BENCH)
	$(VENV)/python tests/bench/scaling.py build/reaxis
	$(VENV)/python tests/bench/tangles.py build/reaxis
	build/reaxis_bench

sanitize: ## Run the C++ tests under AddressSanitizer and UBSan
	@$(INSTALL) $(BUILD_PACKAGES) clang libclang-rt-dev
	@cmake --preset sanitize --log-level=WARNING >/dev/null
	cmake --build --preset sanitize
	ctest --preset sanitize

# FUZZ takes the flags of tests/fuzz/fuzz.py, such as --minutes and --targets.
fuzz: all $(VENV)/.installed ## Fuzz the readers of models, profiles and the rest, in five runs of 20 minutes
	@$(INSTALL) clang libclang-rt-dev
	@cmake --preset sanitize --log-level=WARNING >/dev/null
	cmake --build --preset fuzz
	$(VENV)/python tests/fuzz/fuzz.py $(FUZZ)

bless: programs ## Rewrite expected IR and generated docs
	cmake --build --preset release --target ir_bless custom_target_ir_bless
	REAXIS_BLESS=1 build/reaxis_tests --gtest_brief=1 --gtest_filter='Docs.*'

# It builds first, for the generated headers and each file's flags.
lint: all wheel $(VENV)/.installed ## Run the linters, and check the order of the folders
	@$(INSTALL) clang-format clang-tidy
	@clang-format --dry-run --Werror $(FILES)
	$(VENV)/ruff format --check
	$(VENV)/ruff check
	$(VENV)/mypy $(TYPED_PYTHON)
	@$(VENV)/python .ci/folder_order.py
	@$(VENV)/python .ci/tidy.py build $(filter-out frontends/python/%,$(FILES))
	@$(VENV)/python .ci/tidy.py $(WHEEL_BUILD) $(filter frontends/python/%,$(FILES))

test-includes: all $(VENV)/.installed ## Check that each C++ file compiles outside its folder's unit
	@$(VENV)/python .ci/compile_alone.py build $(filter-out frontends/python/%,$(FILES))

format: $(VENV)/.installed ## Format C++ and Python
	@$(INSTALL) clang-format
	@clang-format -i $(FILES)
	$(VENV)/ruff format

clean: ## Remove all that was built
	rm -rf build $(WHEEL_BUILD)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-24s%s\n", $$1, $$2 }' $(MAKEFILE_LIST)

include frontends/package/packages.mk
include tests/bench/detectors.mk
include tests/bench/other-tools.mk
include tests/judge/gpu.mk
include tests/judge/npu.mk
include tests/judge/webgpu.mk
include tests/ports/ports.mk
