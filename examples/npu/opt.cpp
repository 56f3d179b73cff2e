// The `reaxis` command, with the back end's op and pass.
#include "npu.h"
#include "reaxis/driver.h"

int main(int argc, char** argv) {
  npu::registerSumSquares();
  reaxis::registerPass({.name = "npu-fuse",
                        .summary = "Use the NPU's own kernels",
                        .create = [](const reaxis::PassOptions&) { return npu::fuse(); }});
  return reaxis::runDriver(argc, argv);
}
