find_package(Boost REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(FastFloat REQUIRED)
find_package(Threads REQUIRED)

reaxis_add_layer(reaxis_core)
reaxis_join_folders(support shape layout tensor)
reaxis_join_folders(ir rules rewrite eval)
target_link_libraries(reaxis_core PRIVATE $<BUILD_INTERFACE:Boost::headers>
                      $<BUILD_INTERFACE:Eigen3::Eigen>
                      $<BUILD_INTERFACE:FastFloat::fast_float> Threads::Threads)

set_source_files_properties(ops/gemm.cpp ops/gemm_avx2.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# A second matrix product, picked at run time. Only with optimization, which inlines the standard
# library's functions and so keeps their AVX2 forms from other files.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND CMAKE_BUILD_TYPE MATCHES "^Rel")
  set_source_files_properties(ops/gemm_avx2.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  set_source_files_properties(ops/gemm.cpp ops/gemm_avx2.cpp PROPERTIES
                              COMPILE_DEFINITIONS REAXIS_AVX2_PRODUCT)
endif()
