# find_package(reaxis) has two components, and gives both unless it names one:
#
#   passes    reaxis::passes: the IR, text IR, the evaluator and the passes
#   formats   reaxis::reaxis: the same with ONNX, TFLite and the command
#
# The libraries are static, so they bring their own dependencies to the linker; no public header
# includes any of those.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(fmt)
find_dependency(spdlog)
include(${CMAKE_CURRENT_LIST_DIR}/reaxis-passes-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/reaxis-ir-tests.cmake)
set(reaxis_passes_FOUND TRUE)

if(NOT reaxis_FIND_COMPONENTS OR reaxis_FIND_REQUIRED_formats)
  find_dependency(Protobuf)
  find_dependency(FlatBuffers)
elseif("formats" IN_LIST reaxis_FIND_COMPONENTS)
  find_package(Protobuf QUIET)
  find_package(FlatBuffers QUIET)
endif()
if(Protobuf_FOUND AND FlatBuffers_FOUND)
  # Reaxis does not need it, but projects may count on the targets that the first release brought.
  find_package(ONNX QUIET)
  include(${CMAKE_CURRENT_LIST_DIR}/reaxis-targets.cmake)
  set(reaxis_formats_FOUND TRUE)
else()
  set(reaxis_formats_FOUND FALSE)
endif()

foreach(reaxis_component IN LISTS reaxis_FIND_COMPONENTS)
  if(reaxis_FIND_REQUIRED_${reaxis_component} AND NOT reaxis_${reaxis_component}_FOUND)
    set(reaxis_FOUND FALSE)
    set(reaxis_NOT_FOUND_MESSAGE "expected the component passes or formats, found ${reaxis_component}")
  endif()
endforeach()
