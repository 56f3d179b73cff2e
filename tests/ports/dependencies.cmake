# Debian's C++ libraries are compiled for libstdc++ on one processor. A port includes this file after
# project(), and find_package then gets these, which are headers or are compiled with the port.
set(fetched ${PROJECT_SOURCE_DIR}/build/ports)

foreach(package benchmark flatbuffers fmt gtest protobuf spdlog)
  file(TOUCH ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${package}-config.cmake)
endforeach()

# A static library of other people's code, known as `alias`.
function(add_dependency alias include_folder)
  string(MAKE_C_IDENTIFIER port_${alias} target)
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${ARGN})
  target_compile_options(${target} PRIVATE -w)
  target_include_directories(${target} SYSTEM PUBLIC ${include_folder})
  add_library(${alias} ALIAS ${target})
endfunction()

add_library(fmt::fmt INTERFACE IMPORTED)
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
add_library(spdlog::spdlog INTERFACE IMPORTED)
target_compile_definitions(spdlog::spdlog INTERFACE SPDLOG_FMT_EXTERNAL)
target_link_libraries(spdlog::spdlog INTERFACE fmt::fmt)

set(gtest /usr/src/googletest/googletest)
set(gmock /usr/src/googletest/googlemock)
add_dependency(GTest::gmock "${gtest};${gmock}" ${gtest}/src/gtest-all.cc ${gmock}/src/gmock-all.cc)
add_dependency(GTest::gtest_main ${gtest} ${gtest}/src/gtest_main.cc)
# No port builds the benchmarks.
add_library(benchmark::benchmark_main INTERFACE IMPORTED)

add_dependency(flatbuffers::flatbuffers_shared ${fetched}/flatbuffers/include
               ${fetched}/flatbuffers/src/reflection.cpp ${fetched}/flatbuffers/src/util.cpp)
find_program(FLATC flatc REQUIRED)
add_executable(flatbuffers::flatc IMPORTED)
set_target_properties(flatbuffers::flatc PROPERTIES IMPORTED_LOCATION ${FLATC})

set(protobuf ${fetched}/protobuf/src/google/protobuf)
file(GLOB sources RELATIVE ${protobuf} ${protobuf}/*.cc ${protobuf}/io/*.cc ${protobuf}/stubs/*.cc)
list(FILTER sources EXCLUDE REGEX "test|\\.pb\\.cc$")
list(TRANSFORM sources PREPEND ${protobuf}/)
add_dependency(protobuf::libprotobuf ${fetched}/protobuf/src ${sources} ${protobuf}/descriptor.pb.cc)
# Most of the time of its many small files goes into these.
target_precompile_headers(port_protobuf__libprotobuf PRIVATE <algorithm> <atomic> <functional>
                          <iostream> <map> <mutex> <set> <sstream> <unordered_map> <vector>)
