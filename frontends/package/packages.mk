# The Makefile's targets for what users install, and for testing it.

.PHONY: package wheel test-package test-python test-pages test-from-source bare-root test-bare-root

WHEEL_TOOLS := $(CURDIR)/build/wheel-tools
# As deep as build/ and with the same compiler and flags, so ccache has all but the module itself.
WHEEL_BUILD := build-wheel
WHEEL_FLAGS := -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
  -DREAXIS_WARNINGS_AS_ERRORS=$(REAXIS_WARNINGS_AS_ERRORS)
NANOBIND := $(WHEEL_TOOLS)/lib/python3*/site-packages/nanobind

build/NOTICES.txt: all
	sh frontends/package/notices.sh build > $@

package: build/NOTICES.txt ## Make a .deb and a tarball in build/packages
	@$(INSTALL) dpkg-dev file
	rm -rf build/packages
	cpack --config build/CPackConfig.cmake

$(WHEEL_TOOLS)/.installed: frontends/package/requirements.txt
	@$(INSTALL) ca-certificates python3-dev python3-venv
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	@touch $@

# nanobind and its hash map do not come from Debian. The latter's notice opens its header.
$(WHEEL_BUILD)/NOTICES.txt: build/NOTICES.txt $(WHEEL_TOOLS)/.installed
	mkdir -p $(@D)
	cp $< $@
	printf '\n==== nanobind ====\n\n' | cat - $(NANOBIND)-*.dist-info/licenses/LICENSE >> $@
	printf '\n==== robin-map ====\n\n' >> $@
	sed '/\*\//q' $(NANOBIND)/ext/robin_map/include/tsl/robin_map.h >> $@

wheel: $(WHEEL_BUILD)/NOTICES.txt ## Make a Python wheel that needs no system library, in build/wheels
	rm -rf build/wheels
	CXX="$${CXX:-c++}" CMAKE_ARGS="$(WHEEL_FLAGS)" $(WHEEL_TOOLS)/bin/pip wheel \
	  --no-build-isolation --check-build-dependencies --config-settings build-dir=$(WHEEL_BUILD) \
	  --wheel-dir build/wheels/unrepaired .
	PATH="$(WHEEL_TOOLS)/bin:$$PATH" auditwheel repair -w build/wheels build/wheels/unrepaired/*.whl

$(VENV)/reaxis: wheel $(VENV)/.installed
	$(VENV)/pip install --quiet --force-reinstall build/wheels/*.whl

test-package: package $(VENV)/.installed ## Test the .deb, the tarball, and the examples against it
	$(PYTEST) tests/package/test_cpp.py tests/package/test_components.py

test-python: $(VENV)/reaxis ## Test the wheel
	$(PYTEST) tests/package/test_python.py tests/package/test_wheel_notices.py

test-pages: package $(VENV)/reaxis ## Run the commands and code that the README and the manual show
	$(PYTEST) tests/package/test_pages.py

test-from-source: configure $(VENV)/.installed ## Test FetchContent, and pip on the last commit
	@$(INSTALL) python3-dev
	$(PYTEST) tests/package/test_from_source.py

# Both need root. MIRROR is a Debian mirror. COPY lists files and folders of this machine that the
# root needs to reach it and PyPI, such as a proxy's certificates or pip's configuration.
BARE_ROOT = build/bare-root

bare-root: ## Make a Debian 12 that has only git and make
	@$(INSTALL) debootstrap
	sh .ci/bare-root make "$(BARE_ROOT)" "$(MIRROR)" $(COPY)

test-bare-root: ## Run the README's commands on a fresh clone, in a copy of that
	sh .ci/bare-root run "$(BARE_ROOT)" 'bash .ci/readme-commands'
