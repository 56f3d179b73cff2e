"""The .deb, the tarball, and the examples as a project that finds it."""

import re


def test_deb_names_its_libraries_and_converts(root, run, unet, assert_nhwc, tmp_path):
    (deb,) = root.glob("build/packages/*.deb")
    depends = run("dpkg-deb", "--field", deb, "Depends")
    assert "libc6" in depends
    run("dpkg-deb", "--extract", deb, "deb")
    run(tmp_path / "deb/usr/bin/reaxis", "convert", unet, "--to", "NHWC", "-o", "out.onnx")
    assert_nhwc(tmp_path / "out.onnx")
    notices = (tmp_path / "deb/usr/share/doc/reaxis/NOTICES.txt").read_text()
    assert all(f"/lib{name}" in notices for name in ("eigen3", "jemalloc", "onnx", "protobuf"))


def test_public_headers_need_only_each_other_and_the_standard_library(root, prefix, run):
    headers = sorted(prefix.glob("include/reaxis/*.h"))
    assert len(headers) == len(list(root.glob("*/include/reaxis/*.h"))) > 0
    for header in headers:
        text = header.read_text()
        for name in re.findall(r"#include (\S+)", text):
            assert re.fullmatch(r"<\w+>", name) or prefix / "include" / name.strip('"') in headers
        # A forward declaration would need no include.
        assert set(re.findall(r"^\s*namespace (\w+)", text, re.MULTILINE)) == {"reaxis"}, header
    flags = ["-std=c++20", "-fsyntax-only", "-Wall", "-Wpedantic", "-Werror"]
    for header in headers:
        run("c++", *flags, "-I", prefix / "include", "-include", header, "-xc++", "/dev/null")


def test_examples_build_against_the_package(root, prefix, cmake, run, unet, assert_nhwc, tmp_path):
    programs = cmake(root / "examples", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("ctest", "--test-dir", programs, "--no-tests=error", "--output-on-failure")

    run(programs / "run_passes", unet, "out.onnx")
    assert_nhwc(tmp_path / "out.onnx")

    model = root / "examples/segmenter.rx"
    run(programs / "custom_target", "opt", model, "--passes=convert-for-npu", "-o", "npu.rx")
    run(prefix / "bin/reaxis", "check", model, "npu.rx")
    assert run(programs / "custom_target", "opt", "-h") == run(prefix / "bin/reaxis", "opt", "-h")
