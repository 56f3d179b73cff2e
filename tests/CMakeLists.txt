find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
add_executable(reaxis_tests ${sources})
reaxis_configure(reaxis_tests)
reaxis_group_by_folder(reaxis_tests)
foreach(layer core passes frontends)
  reaxis_join_folders(${layer})
endforeach()
# Optimizing the tests themselves would take longer than running them.
target_compile_options(reaxis_tests PRIVATE -O0)
target_link_libraries(reaxis_tests PRIVATE reaxis_frontends GTest::gmock GTest::gtest_main)
set_source_files_properties(support/golden.cpp PROPERTIES
                            COMPILE_DEFINITIONS REAXIS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_target_properties(reaxis_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# In two halves, which CTest runs side by side.
foreach(half 0 1)
  set(scratch ${CMAKE_CURRENT_BINARY_DIR}/scratch${half}/)
  file(MAKE_DIRECTORY ${scratch})
  add_test(NAME reaxis_tests_${half} COMMAND reaxis_tests --gtest_brief=1)
  set_tests_properties(reaxis_tests_${half} PROPERTIES ENVIRONMENT
                       "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=${half};TEST_TMPDIR=${scratch};TMPDIR=${scratch}")
endforeach()
reaxis_add_ir_tests(ir ir)

# Always declared, so that the linters know its flags; only `make bench` builds it.
find_package(benchmark REQUIRED)
add_executable(reaxis_bench EXCLUDE_FROM_ALL bench/kernels_bench.cpp)
reaxis_configure(reaxis_bench)
target_link_libraries(reaxis_bench PRIVATE reaxis_frontends benchmark::benchmark_main)
set_target_properties(reaxis_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The same goes for the fuzzer, which only the `sanitize` preset can link.
find_package(Protobuf REQUIRED)
find_package(nlohmann_json REQUIRED)
add_executable(reaxis_fuzz EXCLUDE_FROM_ALL fuzz/fuzzer.cpp fuzz/mutate.cpp fuzz/mutate_other.cpp
                                            fuzz/mutate_profile.cpp fuzz/trials.cpp support/small_run.cpp)
reaxis_configure(reaxis_fuzz)
target_link_libraries(reaxis_fuzz PRIVATE reaxis_frontends nlohmann_json::nlohmann_json
                                          protobuf::libprotobuf spdlog::spdlog)
target_link_options(reaxis_fuzz PRIVATE -fsanitize=fuzzer)
set_target_properties(reaxis_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
