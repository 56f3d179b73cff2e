"""The refusals that docs/tflite.md describes. Any other refusal is a failure."""

import re

LIMITS = [
    r"for f64",
    r"MAX_POOL_2D gives no indices",
    r"resize .* its extents and parameters must be static",
    r"cannot scatter with '(max|mul)'",
    r"TFLite has it for f32, not for i(32|64)",
    r"not for i64",
    r"broadcasts over at most 4 axes",
    r"the mode 'wrap' needs widths and extents that are known",
    r"what it stacks has no shape ahead of time",
    r"^ *(GridSample|Bitwise(And|Or))",
]


def is_documented(error):
    """Whether every reason in an error of `reaxis convert` is a known limit of TFLite."""
    heading, *reasons = error.strip().splitlines() or [""]
    return (
        "as TFLite" in heading
        and bool(reasons)
        and all(any(re.search(limit, reason) for limit in LIMITS) for reason in reasons)
    )
