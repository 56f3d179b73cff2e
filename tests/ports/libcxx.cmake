# The libc++ that fetch.sh unpacks, and none of what only Linux has.
set(libcxx ${CMAKE_CURRENT_LIST_DIR}/../../build/ports/libcxx/usr/lib/llvm-16)
cmake_path(NORMAL_PATH libcxx)

# Sorts shuffle their input first, which shows any result that depends on the order of equal keys.
string(JOIN " " CMAKE_CXX_FLAGS_INIT
       -nostdinc++ -isystem \"${libcxx}/include/c++/v1\" -D_LIBCPP_ENABLE_ASSERTIONS
       -D_LIBCPP_DEBUG_RANDOMIZE_UNSPECIFIED_STABILITY
       -D_LIBCPP_DEBUG_RANDOMIZE_UNSPECIFIED_STABILITY_SEED=1 -DREAXIS_ONLY_POSIX)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-fuse-ld=lld -nostdlib++")
set(CMAKE_CXX_STANDARD_LIBRARIES_INIT "\"${libcxx}/lib/libc++.a\" \"${libcxx}/lib/libc++abi.a\"")
