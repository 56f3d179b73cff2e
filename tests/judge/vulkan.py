"""The Vulkan driver in software that the Makefile installs."""

from pathlib import Path

PREFIX = Path(__file__).parents[2] / "build/vulkan"


def driver_variables(scratch: Path) -> dict[str, str]:
    """What a process needs in its environment to find the driver."""
    return {
        "LD_LIBRARY_PATH": str(PREFIX / "lib"),
        "VK_DRIVER_FILES": str(next(PREFIX.glob("share/vulkan/icd.d/lvp_icd.*.json"))),
        "XDG_RUNTIME_DIR": str(scratch),
    }
