"""The refusals that docs/reference/tflite.md describes. Any other refusal is a failure."""

import re

LIMITS = [
    r"for f64",
    r"cannot scatter with '(max|mul)'",
    r"(up to rank|a rank of at most) 5, found [67]",
]


def is_documented(error):
    """Whether every reason in an error of `reaxis convert` is a known limit of TFLite."""
    heading, *lines = error.strip().splitlines() or [""]
    # Advice may follow the reasons, which are indented.
    reasons = [line for line in lines if line.startswith(" ")]
    return (
        "as TFLite" in heading
        and bool(reasons)
        and all(any(re.search(limit, reason) for limit in LIMITS) for reason in reasons)
    )
