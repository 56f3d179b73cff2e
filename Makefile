# A front for CMakePresets.json. Each target first installs the packages that it lacks.

BUILD_PACKAGES := g++ ccache cmake ninja-build flatbuffers-compiler flatbuffers-compiler-dev \
  libbenchmark-dev libboost-graph-dev libcli11-dev libeigen3-dev libflatbuffers-dev libfmt-dev \
  libgmock-dev libgtest-dev libjemalloc-dev libonnx-dev libprotobuf-dev libspdlog-dev \
  nlohmann-json3-dev protobuf-compiler
INSTALL := sh .ci/install-packages
VENV := .venv/bin
WHEEL_TOOLS := $(CURDIR)/build/wheel-tools/bin
PYTEST := REAXIS=$(CURDIR)/build/reaxis $(VENV)/pytest

# With relative paths, every checkout shares one cache.
export CMAKE_CXX_COMPILER_LAUNCHER ?= ccache
export CCACHE_BASEDIR ?= $(CURDIR)

# `make lint FILES=...` checks only these C++ files.
FILES = $(shell find core passes frontends tests examples -name '*.cpp' -o -name '*.h')
TYPED_PYTHON = $(shell find .ci frontends tests examples -name '*.py' -not -path 'tests/e2e/*' -not -path 'tests/package/*')

.NOTPARALLEL:
.PHONY: all configure programs demo test test-slow test-report test-tflite-models test-random bench sanitize fuzz bless lint format clean help
.PHONY: wheel package test-python test-package

all: configure ## Build an optimized build/reaxis
	cmake --build --preset release --target reaxis

configure:
	@$(INSTALL) $(BUILD_PACKAGES)
	@cmake --preset release --log-level=WARNING >/dev/null

programs: configure
	cmake --build --preset release

$(VENV)/.installed: tests/requirements.txt
	@$(INSTALL) python3 python3-venv
	python3 -m venv .venv
	$(VENV)/pip install --quiet --disable-pip-version-check -r $<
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

test-random: programs ## Convert 100,000 random graphs
	REAXIS_GRAPHS=100000 build/reaxis_tests --gtest_filter='ConvertLayoutProperty.*'

test-report: all $(VENV)/.installed ## Test the HTML report in Chromium, and .dot files in Graphviz
	@$(INSTALL) chromium chromium-driver graphviz
	$(PYTEST) -m browser

# onnx2tf pins its own versions of the oracles, and needs a newer Python than the rest.
ONNX2TF_PYTHON = python3.12

build/venv-onnx2tf/.installed:
	$(ONNX2TF_PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check onnx2tf==2.6.9 onnxslim
	@touch $@

build/venv-peers/.installed: | $(VENV)/.installed
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check \
	  apache-tvm onnx onnxruntime onnxsim onnxslim tensorflow-cpu tf2onnx
	@touch $@

# BENCH takes the flags of tests/bench/run.py, such as --models and --peers.
bench: all build/venv-peers/.installed build/venv-onnx2tf/.installed ## Print the tables of docs/benchmarks.md
	cmake --build --preset release --target reaxis_bench
	$(VENV)/python tests/bench/run.py --peers-python build/venv-peers/bin/python \
	  --onnx2tf-python build/venv-onnx2tf/bin/python $(BENCH)
	$(VENV)/python tests/bench/scaling.py build/reaxis
	build/reaxis_bench

# TFLite models that other tools wrote. Each folder is made once.
THEIRS = build/tflite-models
ONNX2TF_MODELS = poolformer_s12 segformer_b0 yolo_style

build/venv-tensorflow/.installed: | $(VENV)/.installed
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check tensorflow-cpu==2.18.1 keras==3.16.0
	@touch $@

$(THEIRS)/keras/.made: build/venv-tensorflow/.installed
	build/venv-tensorflow/bin/python tests/bench/make_keras_models.py $(@D)
	@touch $@

$(THEIRS)/mediapipe/.made: | $(VENV)/.installed
	$(VENV)/pip download --quiet --no-deps --dest build/downloads mediapipe==0.10.14
	$(VENV)/python -m zipfile --extract build/downloads/mediapipe-0.10.14-*.whl build/downloads/mediapipe
	mkdir -p $(@D)
	find build/downloads/mediapipe -name '*.tflite' -exec cp {} $(@D) ';'
	@touch $@

$(THEIRS)/onnx2tf/.made: build/venv-onnx2tf/.installed | $(VENV)/.installed
	$(VENV)/python tests/judge/fill.py build/corpus $(ONNX2TF_MODELS:%=tests/corpus/%.skel)
	mkdir -p $(@D)
	for model in $(ONNX2TF_MODELS); do build/venv-onnx2tf/bin/python tests/bench/peers.py onnx2tf \
	  build/corpus/$$model.onnx $(@D)/$$model.tflite || exit; done
	@touch $@

test-tflite-models: all $(foreach maker,keras mediapipe onnx2tf,$(THEIRS)/$(maker)/.made) ## Read the TFLite models of TensorFlow, MediaPipe and onnx2tf
	$(PYTEST) -m tflite_models

package: all ## Make a .deb and a tarball in build/packages
	@$(INSTALL) dpkg-dev file
	cpack --config build/CPackConfig.cmake

wheel: ## Make a Python wheel that needs no system library, in build/wheels
	@$(INSTALL) $(BUILD_PACKAGES) python3-dev python3-venv
	python3 -m venv build/wheel-tools
	$(WHEEL_TOOLS)/pip install --quiet --disable-pip-version-check auditwheel==6.8.2 patchelf==0.19.3.0
	rm -rf build/wheels
	$(WHEEL_TOOLS)/pip wheel --disable-pip-version-check --wheel-dir build/wheels/unrepaired .
	PATH="$(WHEEL_TOOLS):$$PATH" auditwheel repair -w build/wheels build/wheels/unrepaired/*.whl

test-python: wheel $(VENV)/.installed ## Test the wheel
	$(VENV)/pip install --quiet --disable-pip-version-check --force-reinstall build/wheels/*.whl
	$(PYTEST) tests/package/test_python.py

test-package: package $(VENV)/.installed ## Test the .deb, find_package and FetchContent
	$(PYTEST) tests/package/test_cpp.py

sanitize: ## Run the C++ tests under AddressSanitizer and UBSan
	@$(INSTALL) $(BUILD_PACKAGES) clang libclang-rt-dev
	@cmake --preset sanitize --log-level=WARNING >/dev/null
	cmake --build --preset sanitize
	ctest --preset sanitize

# FUZZ takes the flags of tests/fuzz/run.py, such as --minutes and --targets.
fuzz: all $(VENV)/.installed ## Fuzz the three readers for 20 minutes each
	@$(INSTALL) clang libclang-rt-dev
	@cmake --preset fuzz --log-level=WARNING >/dev/null
	cmake --build --preset fuzz
	$(VENV)/python tests/fuzz/run.py $(FUZZ)

bless: programs ## Rewrite expected IR and generated docs
	REAXIS_BLESS=1 build/reaxis_tests --gtest_brief=1 --gtest_filter='ExpectedIr.*:Docs.*'

# It builds first, because some headers are generated.
lint: all $(VENV)/.installed ## Run clang-format, ruff, mypy and clang-tidy
	@$(INSTALL) clang-format clang-tidy
	@clang-format --dry-run --Werror $(FILES)
	$(VENV)/ruff format --check
	$(VENV)/ruff check
	$(VENV)/mypy $(TYPED_PYTHON)
	@$(VENV)/python .ci/tidy.py build $(filter-out frontends/python/%,$(FILES))

format: $(VENV)/.installed ## Format C++ and Python
	@$(INSTALL) clang-format
	@clang-format -i $(FILES)
	$(VENV)/ruff format

clean: ## Remove all that was built
	rm -rf build

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-20s%s\n", $$1, $$2 }' Makefile
