"""The corpus's models as PyTorch modules with seeded weights, for a peer that reads no ONNX.

Each module imports only its own library, since that counts towards the peer's memory.
"""

# The linters run without PyTorch.
# mypy: allow-subclassing-any

import math
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch_networks import YoloStyle, style_transfer

# An export folds batch norms and adds constants, such as the masks of swin_tiny.
WEIGHT_COUNT_TOLERANCE = 0.03


class Called(nn.Module):
    """A network that takes more than a tensor, or returns more than tensors."""

    def __init__(self, network: nn.Module, call: Callable[[nn.Module, Tensor], Any]) -> None:
        super().__init__()
        self.network, self.call = network, call

    def forward(self, x: Tensor) -> Any:
        return self.call(self.network, x)


def torchvision(name: str, **options: Any) -> nn.Module:
    return import_module("torchvision.models").get_model(name, **options)


def timm(name: str) -> nn.Module:
    return import_module("timm").create_model(name)


def conformer() -> nn.Module:
    transformers = import_module("transformers")
    config = transformers.Wav2Vec2ConformerConfig(
        hidden_size=192,
        num_hidden_layers=4,
        num_attention_heads=4,
        intermediate_size=512,
        conv_dim=[128] * 7,
        feat_extract_norm="layer",
        position_embeddings_type="rotary",
    )
    network = transformers.Wav2Vec2ConformerModel(config)
    del network.encoder.pos_conv_embed  # It is never called, and so is not in the corpus.
    return Called(network, lambda net, x: net(x)[0])


def deeplab_v3() -> nn.Module:
    network = torchvision("deeplabv3_mobilenet_v3_large", weights_backbone=None)
    return Called(network, lambda net, x: net(x)["out"])


def diffusion_unet() -> nn.Module:
    network = import_module("diffusers").UNet2DModel(
        in_channels=4,
        out_channels=4,
        block_out_channels=(32, 64, 128),
        down_block_types=("DownBlock2D", "AttnDownBlock2D", "AttnDownBlock2D"),
        up_block_types=("AttnUpBlock2D", "AttnUpBlock2D", "UpBlock2D"),
        layers_per_block=1,
        attention_head_dim=32,
        norm_num_groups=8,
    )
    return Called(network, lambda net, x: net(x, timestep=10).sample)


def segformer_b0() -> nn.Module:
    transformers = import_module("transformers")
    config = transformers.SegformerConfig(num_labels=19)
    return Called(transformers.SegformerForSemanticSegmentation(config), lambda net, x: net(x)[0])


def ssdlite() -> nn.Module:
    """Its boxes and scores, before decoding."""
    network = torchvision("ssdlite320_mobilenet_v3_large", weights_backbone=None)
    return Called(network, lambda net, x: tuple(net.head(list(net.backbone(x).values())).values()))


MODELS: dict[str, Callable[[], nn.Module]] = {
    "alexnet": partial(torchvision, "alexnet", num_classes=100),
    "conformer": conformer,
    "convnext_tiny": partial(torchvision, "convnext_tiny"),
    "deeplab_v3": deeplab_v3,
    "deit_tiny": partial(timm, "deit_tiny_patch16_224"),
    "diffusion_unet": diffusion_unet,
    "edgenext_xs": partial(timm, "edgenext_x_small"),
    "efficientnet_b0": partial(timm, "tf_efficientnet_b0"),
    "mobilenet_v3": partial(torchvision, "mobilenet_v3_small"),
    "mobilevit_xs": partial(timm, "mobilevit_xs"),
    "poolformer_s12": partial(timm, "poolformer_s12"),
    "r2plus1d": partial(torchvision, "r2plus1d_18"),
    "resnet50": partial(torchvision, "resnet50"),
    "segformer_b0": segformer_b0,
    "segformer_b0_dynamic": segformer_b0,
    "shufflenet_v2": partial(torchvision, "shufflenet_v2_x1_0"),
    "ssdlite": ssdlite,
    "style_transfer": style_transfer,
    "swin_tiny": partial(timm, "swin_tiny_patch4_window7_224"),
    "yolo_style": YoloStyle,
}


def fill(module: nn.Module, sample: Tensor) -> None:
    """Noise for every weight, scaled so that the activations neither vanish nor explode.

    The libraries start some scales at or near zero, which lets a converter drop a whole block.
    """
    for name, weight in module.named_parameters():
        if weight.ndim > 1:
            weight.normal_(std=weight[0].numel() ** -0.5)
        else:
            weight.normal_(mean=0 if name.endswith("bias") else 1, std=0.1)

    def rescale(layer: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        layer.weight /= output.std()
        return layer.forward(*inputs)

    products = (nn.Conv1d, nn.Conv2d, nn.Conv3d, nn.Linear)
    layers = [layer for layer in module.modules() if isinstance(layer, products)]
    hooks = [layer.register_forward_hook(rescale) for layer in layers]
    module(sample)
    for hook in hooks:
        hook.remove()


def build(name: str, graph: onnx.GraphProto, shape: list[int]) -> tuple[nn.Module, Tensor]:
    """The module that stands for the corpus's graph of this name, and an input for it."""
    torch.manual_seed(0)
    module, sample = MODELS[name]().eval().requires_grad_(False), torch.randn(shape)
    weights = sum(weight.numel() for weight in module.parameters())
    expected = sum(math.prod(tensor.dims) for tensor in graph.initializer)
    if not math.isclose(weights, expected, rel_tol=WEIGHT_COUNT_TOLERANCE):
        raise SystemExit(f"{name} has {weights} weights in PyTorch and {expected} in the corpus")
    fill(module, sample)
    return module, sample
