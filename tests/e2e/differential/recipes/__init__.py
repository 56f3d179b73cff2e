"""A recipe takes the builder and a value, adds a few nodes, and returns one value or a list.

It need not know all that ONNX allows, because the builder drops what ONNX Runtime rejects. It does
avoid the forms that a runtime gets wrong, and says so.
"""

from . import (
    control_flow,
    elementwise,
    indexing,
    movement,
    products,
    quantized,
    reductions,
    spatial,
)

FAMILIES = [control_flow, elementwise, indexing, movement, products, quantized, reductions, spatial]
# Each recipe, and how often it is tried.
WEIGHTS = {recipe: weight for family in FAMILIES for recipe, weight in family.WEIGHTS.items()}
