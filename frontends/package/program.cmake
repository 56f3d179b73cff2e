# Choices for the program `reaxis` that the library leaves to whoever links it.
option(REAXIS_USE_JEMALLOC "Link the program with jemalloc" OFF)
option(REAXIS_QUICK_START "Link the program with as few shared libraries as Debian allows" OFF)

# It halves the time that a large graph takes.
if(REAXIS_USE_JEMALLOC)
  if(REAXIS_QUICK_START)
    set(REAXIS_JEMALLOC -l:libjemalloc.a)
  else()
    find_library(REAXIS_JEMALLOC jemalloc REQUIRED)
  endif()
  target_compile_definitions(reaxis PRIVATE REAXIS_USE_JEMALLOC)
  target_link_libraries(reaxis PRIVATE ${REAXIS_JEMALLOC})
endif()

# Loading the shared libraries takes half as long as converting a small model. The static ones come
# first, and so the shared ones that Reaxis's libraries name go unused.
if(REAXIS_QUICK_START)
  target_compile_definitions(reaxis PRIVATE REAXIS_QUICK_START)
  target_link_libraries(reaxis PRIVATE -l:libprotobuf-lite.a -l:libflatbuffers.a)
  target_link_options(reaxis PRIVATE LINKER:--as-needed)
  # The file names inner parts of these two, which other versions arrange differently.
  if(fmt_VERSION MATCHES "^9\\." AND spdlog_VERSION MATCHES "^1\\.10\\.")
    target_sources(reaxis PRIVATE package/static_logging.cpp)
    target_link_libraries(reaxis PRIVATE spdlog::spdlog)
    target_link_options(reaxis PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endif()
