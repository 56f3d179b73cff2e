# The Makefile's rules for ONNX Runtime's WebGPU provider, on a Vulkan driver in software.

.PHONY: test-webgpu

WEBGPU_VENV = build/venv-webgpu
VULKAN = build/vulkan

$(WEBGPU_VENV)/.installed: | $(VENV)/.installed
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet numpy onnx==1.24.0 onnxruntime-webgpu==1.27.0
	@touch $@

# Debian 12's Mesa is too old for the provider.
$(VULKAN)/.installed:
	micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge \
	  mesa-lavapipe=26.2.3 libvulkan-loader
	@touch $@

test-webgpu: all $(WEBGPU_VENV)/.installed $(VULKAN)/.installed ## Run channels-last ONNX on the WebGPU provider; needs micromamba
	REAXIS_WEBGPU_VENV=$(abspath $(WEBGPU_VENV)) $(PYTEST) -m webgpu
