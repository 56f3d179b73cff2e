# A back end for a made-up NPU. On its own, this folder is a project that uses an installed Reaxis.
if(NOT TARGET reaxis::reaxis)
  cmake_minimum_required(VERSION 3.25)
  project(npu LANGUAGES CXX)
  find_package(reaxis 0.1 REQUIRED)
  enable_testing()
endif()

add_library(npu STATIC fusion.cpp sum_squares.cpp)
target_link_libraries(npu PUBLIC reaxis::reaxis)

add_executable(npu-opt opt.cpp)
add_executable(npu-compile compile.cpp)
target_link_libraries(npu-opt PRIVATE npu)
target_link_libraries(npu-compile PRIVATE npu)
set_target_properties(npu npu-opt npu-compile PROPERTIES CXX_EXTENSIONS OFF)

reaxis_add_ir_tests(npu tests PROGRAM npu-opt)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME npu/compile COMMAND npu-compile ${here}/npu.json ${here}/model.rx model.onnx)
set_tests_properties(npu/compile PROPERTIES FIXTURES_SETUP npu_model
                     PASS_REGULAR_EXPRESSION "stem +conv +NCHW8c.*energy +npu.sum_squares")
add_test(NAME npu/read-back COMMAND npu-opt check ${here}/model.rx model.onnx)
set_tests_properties(npu/read-back PROPERTIES FIXTURES_REQUIRED npu_model)
