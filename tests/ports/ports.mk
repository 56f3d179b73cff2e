# The Makefile's targets for another standard library and another processor.

.PHONY: test-libcxx test-arm

PORT_PACKAGES := $(BUILD_PACKAGES) clang-16 dpkg-dev googletest lld-16

build/ports/.fetched: tests/ports/fetch.sh
	@$(INSTALL) $(PORT_PACKAGES)
	sh $< $(@D)
	@touch $@

test-libcxx: build/ports/.fetched $(VENV)/.installed ## Run the C++ and command tests with Clang and libc++
	@$(INSTALL) $(PORT_PACKAGES)
	@cmake --preset libcxx --log-level=WARNING >/dev/null
	cmake --build --preset libcxx
	ctest --preset libcxx
	REAXIS=$(CURDIR)/build/libcxx/reaxis $(VENV)/pytest tests/e2e/cli

# The expected-IR cases share a process, since QEMU translates the program anew for each.
test-arm: build/ports/.fetched ## Run the C++ tests for 64-bit Arm under QEMU
	@$(INSTALL) $(PORT_PACKAGES) libstdc++-12-dev-arm64-cross qemu-user
	@cmake --preset arm --log-level=WARNING >/dev/null
	cmake --build --preset arm
	ctest --preset arm
	qemu-aarch64 build/arm/reaxis test tests/ir
