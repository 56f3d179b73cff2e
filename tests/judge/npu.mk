# The Makefile's rules for Arm's Ethos-U. The quantizer and Vela stand in for the device.

.PHONY: test-npu test-accelerator-guide test-examples

test-npu: all build/venv-devices/.installed ## Hold the Ethos-U profiles to the quantizer and Vela
	$(PYTEST) -m npu

# PyPI's PyTorch brings several gigabytes of CUDA with it.
build/pytorch/.installed:
	micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge \
	  python=3.12 'pytorch=2.10.*=cpu_generic*' onnxscript
	@touch $@

test-accelerator-guide: all build/pytorch/.installed build/venv-devices/.installed build/vulkan/.installed ## Run the guide from PyTorch to the GPU and an Ethos-U; needs micromamba
	$(PYTEST) -m accelerator_guide

build/pytorch-vision/.has-timm: build/pytorch-vision/.installed
	$(@D)/bin/python -m pip install --quiet onnxscript scikit-image==0.26.0 timm==1.0.32
	@touch $@

test-examples: all build/pytorch-vision/.has-timm build/venv-devices/.installed ## Take a trained ResNet from PyTorch to camera frames and Vela; needs micromamba
	$(PYTEST) -m examples
