# The examples see only the public headers. On its own, this folder is a project that uses an
# installed Reaxis.
if(NOT TARGET reaxis::reaxis)
  cmake_minimum_required(VERSION 3.25)
  project(reaxis_examples LANGUAGES CXX)
  find_package(reaxis 0.1 REQUIRED)
  enable_testing()
endif()

foreach(example conv_tile run_passes custom_op custom_pass custom_rewrite custom_target)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE reaxis::reaxis)
  set_target_properties(${example} PROPERTIES CXX_EXTENSIONS OFF)
endforeach()

# A test that the command prints something that matches `pattern`.
function(expect_output name pattern)
  add_test(NAME example_${name} COMMAND ${ARGN})
  set_tests_properties(example_${name} PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}"
                       FAIL_REGULAR_EXPRESSION "error:|ERROR:")
endfunction()

set(models ${CMAKE_CURRENT_SOURCE_DIR})
expect_output(conv_tile "repeats = .1, 1, 1, 2." conv_tile)
expect_output(run_passes "before.*high = .0, 0, 1, 2.*after.*high = .0, 1, 2, 0"
              run_passes ${models}/pad_dense.rx pad_dense.onnx)
expect_output(custom_op "right in [1-9][0-9]+ layouts.*roll[^\n]*axis = 3" custom_op)
expect_output(custom_pass "conv: 2" custom_pass opt ${models}/classifier.rx --passes=count-ops)
expect_output(custom_rewrite "%gated = swish.%x.*%gate = sigmoid.%gated.*%y = mul" custom_rewrite)
expect_output(custom_target "HWIO.*softmax[^\n]*axes = .3.*max_pool[^\n]*NHWC.*high = .0, 0, 3, 0"
              custom_target opt ${models}/segmenter.rx --passes=convert-for-npu)

reaxis_add_ir_tests(custom_target_ir custom_target_ir PROGRAM custom_target)

add_subdirectory(npu)
