cmake_minimum_required(VERSION 3.25)

file(STRINGS core/include/reaxis/version.h version REGEX "^#define REAXIS_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS core/include/reaxis/version.h)
project(reaxis VERSION ${version}
        DESCRIPTION "A layout-conversion optimizer for neural networks" LANGUAGES CXX)

option(REAXIS_BUILD_TESTS "Build the tests and examples" OFF)
option(REAXIS_INSTALL "Add install rules and CPack" ${PROJECT_IS_TOP_LEVEL})
option(REAXIS_UNITY_BUILD "Compile each folder as one unit, in a third of the time" ON)
option(REAXIS_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)

# Settings for Reaxis's own targets. Internal headers are included by their path from the root.
function(reaxis_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_include_directories(${target} PRIVATE ${reaxis_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE fmt::fmt)
  # Aggregates here leave their trailing members at the defaults on purpose, and GCC's optimizer
  # sees uninitialised reads in optionals where there are none.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>
                         $<$<BOOL:${REAXIS_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Makes the sources of each folder one unit, so names that are private to a file must differ
# within its folder.
function(reaxis_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${REAXIS_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${reaxis_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Makes one unit of all sources below these folders. Each unit compiles the same headers again,
# which small folders are not worth.
function(reaxis_join_folders first)
  string(MAKE_C_IDENTIFIER ${first} group)
  foreach(folder IN LISTS ARGV)
    file(GLOB_RECURSE sources ${folder}/*.cpp)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP from_${group})
  endforeach()
endfunction()

# A library of every source file below the current folder, with `include` as its public headers.
# Further arguments name the only folders to take.
function(reaxis_add_layer target)
  set(patterns *.cpp)
  if(ARGN)
    list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  list(FILTER sources EXCLUDE REGEX "/(main|module)\\.cpp$")
  add_library(${target} STATIC ${sources})
  reaxis_configure(${target})
  reaxis_group_by_folder(${target})
  # So that it can go into a shared library, such as the Python module.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  # As when it is installed, another project's warning flags do not apply to the public headers.
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(${target} PROPERTIES SYSTEM ON)
  endif()
endfunction()

add_subdirectory(core)
add_subdirectory(passes)
add_subdirectory(frontends)
add_library(reaxis::passes ALIAS reaxis_passes)
add_library(reaxis::reaxis ALIAS reaxis_frontends)
add_executable(reaxis::program ALIAS reaxis)
include(frontends/package/reaxis-ir-tests.cmake)

if(SKBUILD)
  add_subdirectory(frontends/python)
  # `make wheel` gathers these.
  install(FILES ${PROJECT_BINARY_DIR}/NOTICES.txt DESTINATION ${SKBUILD_METADATA_DIR}/licenses OPTIONAL)
elseif(REAXIS_INSTALL)
  include(frontends/package/install.cmake)
endif()

if(REAXIS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
