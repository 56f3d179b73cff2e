"""The components of the CMake package, on a system that lacks the formats' libraries."""

import re

import pytest

PROJECT = """cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
find_package(reaxis 0.1 REQUIRED {components})
message(STATUS "reaxis ${{reaxis_VERSION}}, formats: ${{reaxis_formats_FOUND}}")
add_executable(user main.cpp)
target_link_libraries(user PRIVATE reaxis::passes)
target_link_options(user PRIVATE LINKER:--no-as-needed)
"""
PROGRAM = r"""#include <reaxis/error.h>
#include <reaxis/pass.h>
#include <reaxis/text.h>
#include <reaxis/version.h>

#include <iostream>

#if REAXIS_VERSION < 100
#error "expected Reaxis 0.1 or later"
#endif

int main(int /*argc*/, char** argv) {
  std::cout << "reaxis " << REAXIS_VERSION_MAJOR << '.' << REAXIS_VERSION_MINOR << '.'
            << REAXIS_VERSION_PATCH << '\n';
  reaxis::Graph graph = reaxis::parseText(R"(graph(%x: f32[1, 3, 4, 5]) {
    %p = max_pool(%x) {window = [2, 2]}
    %y = softsign(%p)
    return %y })");
  try {
    reaxis::PassManager().add(argv[1]).run(graph);
  } catch (const reaxis::Error& error) {
    std::cout << error.what() << '\n';
    return 1;
  }
  std::cout << reaxis::dump(graph);
}
"""
WITHOUT_FORMATS = [
    f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Protobuf", "ONNX", "FlatBuffers")
]


@pytest.fixture
def configure(prefix, run, tmp_path):
    def configure_with(components, *flags, code=0):
        (tmp_path / "CMakeLists.txt").write_text(PROJECT.format(components=components))
        (tmp_path / "main.cpp").write_text(PROGRAM)
        flags = ["--fresh", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", *flags]
        return run("cmake", "-S", ".", "-B", "build", *flags, code=code)

    return configure_with


def test_passes_need_neither_protobuf_nor_flatbuffers(configure, prefix, run, tmp_path):
    version = run(prefix / "bin/reaxis", "--version")
    log = configure("COMPONENTS passes", *WITHOUT_FORMATS)
    assert f"{version.strip()}, formats: FALSE" in log
    run("cmake", "--build", "build")
    assert not re.search("protobuf|onnx|flatbuffers", run("ldd", "build/user"))

    (tmp_path / "npu.json").write_text('{"version": 1, "ops": {"softsign": false}}')
    dump = run("build/user", "legalize{target=npu.json},convert-layout{to=NHWC}")
    assert dump.startswith(version)
    assert 'layout = "NHWC"' in dump
    assert re.findall(r"softsign\(|div\(", dump) == ["div("]
    assert "links reaxis::reaxis" in run("build/user", "legalize{target=xnnpack}", code=1)


def test_formats_can_be_optional(configure):
    components = "COMPONENTS passes OPTIONAL_COMPONENTS formats"
    assert "formats: TRUE" in configure(components)
    assert "formats: FALSE" in configure(components, *WITHOUT_FORMATS)


@pytest.mark.parametrize(
    ("components", "flags"),
    [("", WITHOUT_FORMATS), ("COMPONENTS formats", WITHOUT_FORMATS), ("COMPONENTS pases", [])],
)
def test_a_missing_component_is_an_error(configure, components, flags):
    assert "Configuring incomplete" in configure(components, *flags, code=1)
