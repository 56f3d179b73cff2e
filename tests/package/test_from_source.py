"""The ways to install Reaxis that compile all of it again."""

import sys

PROJECT = """cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
include(FetchContent)
FetchContent_Declare(reaxis SOURCE_DIR "{root}")
FetchContent_MakeAvailable(reaxis)
add_executable(user user.cpp)
target_link_libraries(user PRIVATE reaxis::reaxis)
target_compile_options(user PRIVATE -Wall -Wextra -Werror)
"""
PROGRAM = """#include <reaxis/io.h>
int main(int, char** argv) {
  reaxis::ConvertOptions options;
  options.layout.to = "NHWC";
  reaxis::convert(argv[1], argv[2], options);
}
"""


def test_fetch_content(root, cmake, run, unet, assert_nhwc, tmp_path):
    """FetchContent ends in add_subdirectory, so this covers both."""
    (tmp_path / "CMakeLists.txt").write_text(PROJECT.format(root=root))
    (tmp_path / "user.cpp").write_text(PROGRAM)
    programs = cmake(tmp_path)
    run(programs / "user", unet, "out.onnx")
    assert_nhwc(tmp_path / "out.onnx")
    run("cmake", "--install", programs, "--prefix", "installed")
    assert not (tmp_path / "installed").exists()


def test_pip_installs_from_git(root, run, unet, assert_nhwc, tmp_path):
    run(sys.executable, "-m", "venv", "env")
    run("env/bin/pip", "install", f"git+{root.as_uri()}")
    run("env/bin/reaxis", "convert", unet, "--to", "NHWC", "-o", "out.onnx")
    assert_nhwc(tmp_path / "out.onnx")
