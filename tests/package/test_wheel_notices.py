"""The wheel carries the notices of all that it bundles or has compiled in."""

import re
from zipfile import ZipFile

COMPILED_IN = ["libboost", "libcli11", "libeigen", "nlohmann-json", "nanobind", "robin-map"]


def test_each_library_has_its_notice(root):
    (path,) = root.glob("build/wheels/*.whl")
    with ZipFile(path) as wheel:
        names = wheel.namelist()
        (notices,) = [name for name in names if name.endswith(".dist-info/licenses/NOTICES.txt")]
        _, *parts = re.split(r"^==== (.+) ====$", wheel.read(notices).decode(), flags=re.MULTILINE)
    texts = dict(zip(parts[::2], parts[1::2], strict=True))
    bundled = re.findall(r"reaxis\.libs/(lib[a-z]+)", "\n".join(names))
    assert "libprotobuf" in bundled
    for library in bundled + COMPILED_IN:
        assert any(library in title and "Copyright" in texts[title] for title in texts), library
