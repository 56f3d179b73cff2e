# The Makefile's rules for Arm's Ethos-U. The quantizer and Vela stand in for the device.

.PHONY: test-npu

test-npu: all build/venv-devices/.installed ## Hold the Ethos-U profiles to the quantizer and Vela
	$(PYTEST) -m npu
