#include <cstdio>
#include <cstdlib>

#include "reaxis/driver.h"

#ifdef REAXIS_USE_JEMALLOC
#include <jemalloc/jemalloc.h>

#if defined(__linux__) && JEMALLOC_VERSION_MAJOR * 100 + JEMALLOC_VERSION_MINOR >= 503
// Huge pages spare most page faults, and large caches suit bursts of small blocks.
const char* malloc_conf =
    "thp:always,narenas:1,oversize_threshold:0,dirty_decay_ms:300,lg_extent_max_active_fit:64,"
    "slab_sizes:1-256:4,"
    "tcache_nslots_small_max:2048,lg_tcache_nslots_mul:3,tcache_gc_incr_bytes:1073741824";
#endif
#endif

int main(int argc, char** argv) {
#ifdef REAXIS_USE_JEMALLOC
  // The heap would start with small pieces, most of which hold no whole huge page.
  if (void* room = mallocx(size_t{64} << 20, MALLOCX_ALIGN(2 << 20))) dallocx(room, 0);
#endif
  const int status = reaxis::runDriver(argc, argv);
#ifdef REAXIS_QUICK_START
  // Freeing the tables of ops and profiles would take a thirtieth of a small conversion.
  std::fflush(nullptr);
  std::_Exit(status);
#else
  return status;
#endif
}
