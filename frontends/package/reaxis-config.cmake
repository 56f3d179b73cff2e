# find_package(reaxis) gives the target reaxis::reaxis. Its libraries are static, so they bring
# their own dependencies to the linker; no public header includes any of those.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(fmt)
find_dependency(spdlog)
find_dependency(Protobuf)
find_dependency(ONNX)
find_dependency(FlatBuffers)

include(${CMAKE_CURRENT_LIST_DIR}/reaxis-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/reaxis-ir-tests.cmake)
