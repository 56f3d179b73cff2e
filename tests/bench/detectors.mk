# The Makefile's rules for whole detectors, which PyTorch exports.

.PHONY: test-detectors bench-detectors

DETECTORS = build/detectors
DETECTOR_NAMES = yolo11n_nms yolo11n_seg_nms ssdlite faster_rcnn mask_rcnn rtdetr dinov2_small

# PyPI's PyTorch brings CUDA with it, and the requirements of ultralytics a windowing system.
build/pytorch-vision/.installed:
	micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge \
	  python=3.12 pip 'pytorch=2.10.*=cpu_generic*' 'torchvision=0.25.*=cpu*'
	$(@D)/bin/python -m pip install --quiet onnx==1.21.0 onnxruntime==1.32.0 transformers==5.27.1 \
	  matplotlib opencv-python-headless polars psutil pyyaml requests scipy
	$(@D)/bin/python -m pip install --quiet --no-deps ultralytics==8.4.190
	@touch $@

$(DETECTORS)/.made: tests/e2e/tflite/export_detectors.py build/pytorch-vision/.installed
	build/pytorch-vision/bin/python $< $(DETECTOR_NAMES) $(@D)
	@touch $@

test-detectors: all $(DETECTORS)/.made $(VENV)/.installed ## Convert six detectors and DINOv2 to TFLite; needs micromamba
	$(PYTEST) -m detectors

$(DETECTORS)/rtdetr.onnx2tf.tflite: $(DETECTORS)/.made build/venv-onnx2tf/.installed
	build/venv-onnx2tf/bin/python tests/bench/peers.py onnx2tf $(@D)/rtdetr.onnx $@

bench-detectors: all $(DETECTORS)/rtdetr.onnx2tf.tflite $(VENV)/.installed ## Print the latency of RT-DETR relative to onnx2tf's file
	$(VENV)/python tests/bench/tflite_latency.py 10 build/reaxis $(DETECTORS)/rtdetr.onnx \
	  $(DETECTORS)/rtdetr.onnx2tf.tflite
