"""Exports a detector, or DINOv2, to ONNX with PyTorch: export_detectors.py NAME... FOLDER.

Only DINOv2 has its trained weights. The detectors get seeded ones: their batch norms are fitted to
the test's pictures, and their heads are scaled so that some boxes pass the thresholds and overlap.
"""

import contextlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

import torch
from pictures import pictures
from torch import nn


def images(count, side):
    return torch.from_numpy(pictures(count, side, side))


@torch.no_grad()
def fit_norms(model, run):
    """Seeded weights shrink or blow up the signal, unless each batch norm has its statistics."""
    model.eval()
    for norm in model.modules():
        if isinstance(norm, nn.BatchNorm2d):
            norm.reset_running_stats()
            # A small gain keeps rounding errors from growing with the depth, as training does.
            nn.init.constant_(norm.weight, 0.5)
            nn.init.normal_(norm.bias, 0.5, 0.3)
            norm.momentum = None
            norm.train()
    run()
    model.eval()


@torch.no_grad()
def rescale(layers, run, mean, deviation):
    """Gives each channel of these layers' results that mean, and all of them that deviation."""
    results = {layer: [] for layer in layers}
    hooks = [x.register_forward_hook(lambda x, _, y: results[x].append(y)) for x in layers]
    run()
    for hook in hooks:
        hook.remove()
    for layer, found in results.items():
        axis = 1 if isinstance(layer, nn.Conv2d) else -1
        rows = torch.cat([y.movedim(axis, 0).flatten(1) for y in found], 1)
        factor = deviation / (rows - rows.mean(1, True)).std()
        layer.bias.copy_((layer.bias - rows.mean(1)) * factor + mean)
        layer.weight *= factor


def yolo(name, path):
    # Otherwise it sends usage statistics, and installs packages.
    os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false"}
    from ultralytics import YOLO

    wrapper = YOLO(f"{name}.yaml")
    model, head = wrapper.model, wrapper.model.model[-1]
    batch = images(2, 320)
    fit_norms(model, lambda: model(batch))
    rescale([branch[-1] for branch in head.cv2], lambda: model(batch), 0, 1)
    rescale([branch[-1] for branch in head.cv3], lambda: model(batch), -5, 1)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.move(
            wrapper.export(format="onnx", imgsz=320, conf=0.25, nms=True, simplify=False), path
        )


def export(model, x, path, outputs, **options):
    names = {"input_names": ["images"], "output_names": outputs}
    torch.onnx.export(model.eval(), (x,), path, opset_version=17, dynamo=False, **names, **options)


def ssdlite(path):
    from torchvision.models.detection import ssdlite320_mobilenet_v3_large

    model = ssdlite320_mobilenet_v3_large(
        weights_backbone=None, num_classes=6, score_thresh=0.4, detections_per_img=100
    )
    batch = images(4, 320)
    fit_norms(model, lambda: model(batch))
    for head in (model.head.classification_head, model.head.regression_head):
        rescale([branch[-1] for branch in head.module_list], lambda: model(batch), 0, 0.6)
    export(model, batch[:1], path, ["boxes", "scores", "labels"])


def rcnn(path, masks):
    from torchvision.models import detection

    make = detection.maskrcnn_resnet50_fpn if masks else detection.fasterrcnn_resnet50_fpn
    model = make(
        weights_backbone=None,
        num_classes=6,
        min_size=256,
        max_size=256,
        rpn_post_nms_top_n_test=50,
        box_score_thresh=0.4,
        box_detections_per_img=12,
    )
    batch = images(2, 256)
    fit_norms(model, lambda: model.backbone(model.transform(batch)[0].tensors))
    rescale([model.rpn.head.cls_logits], lambda: model(batch[:1]), 0, 2)
    rescale([model.roi_heads.box_predictor.cls_score], lambda: model(batch[:1]), 0, 1.5)
    export(model, batch[:1], path, ["boxes", "labels", "scores", *["masks"] * masks])


class Outputs(nn.Module):
    """Some fields of what a model of `transformers` returns."""

    def __init__(self, model, *fields):
        super().__init__()
        self.model, self.fields = model, fields

    def forward(self, x):
        results = self.model(pixel_values=x)
        return tuple(results[field] for field in self.fields)


def rtdetr(path):
    from transformers import RTDetrConfig, RTDetrForObjectDetection, RTDetrResNetConfig

    sizes = [64, 128, 256, 512]
    backbone = RTDetrResNetConfig(
        depths=[2, 2, 2, 2], hidden_sizes=sizes, layer_type="basic", out_indices=[2, 3, 4]
    )
    model = RTDetrForObjectDetection(
        RTDetrConfig(
            backbone_config=backbone,
            encoder_in_channels=sizes[1:],
            hidden_expansion=0.5,
            decoder_layers=3,
            num_labels=80,
            freeze_backbone_batch_norms=False,
        )
    )
    # These start as zeros, with which the samples' places would not depend on the picture.
    for name, weights in model.named_parameters():
        if name.endswith("weight") and not weights.any():
            nn.init.normal_(weights, 0, 0.02)
    batch = images(2, 320)
    fit_norms(model, lambda: model(batch))
    export(Outputs(model, "logits", "pred_boxes"), batch[:1], path, ["logits", "boxes"])


def dinov2(path):
    from transformers import AutoModel

    model = Outputs(AutoModel.from_pretrained("facebook/dinov2-small"), "last_hidden_state")
    free = {"images": {0: "batch", 2: "height", 3: "width"}}
    export(model, images(1, 56), path, ["tokens"], dynamic_axes=free)


EXPORTERS = {
    "yolo11n_nms": lambda path: yolo("yolo11n", path),
    "yolo11n_seg_nms": lambda path: yolo("yolo11n-seg", path),
    "ssdlite": ssdlite,
    "faster_rcnn": lambda path: rcnn(path, masks=False),
    "mask_rcnn": lambda path: rcnn(path, masks=True),
    "rtdetr": rtdetr,
    "dinov2_small": dinov2,
}

if __name__ == "__main__":
    *names, folder = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name in names:
        torch.manual_seed(0)
        EXPORTERS[name](Path(folder).resolve() / f"{name}.onnx")
