# The Makefile's rules for LiteRT's GPU accelerator, on a Vulkan driver in software.

.PHONY: test-gpu

test-gpu: all build/venv-devices/.installed build/vulkan/.installed ## Hold the profile litert-gpu to the accelerator; needs micromamba
	$(PYTEST) -m gpu
