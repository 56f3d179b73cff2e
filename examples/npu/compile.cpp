// npu-compile PROFILE MODEL OUTPUT converts a model, and prints what a runtime has to know of it.
#include <iomanip>
#include <iostream>

#include "npu.h"
#include "reaxis/error.h"
#include "reaxis/io.h"

using namespace reaxis;

namespace {

void print(const Decisions& decisions) {
  std::cout << std::left << "kernels:\n";
  for (const OpDecision& op : decisions.ops) {
    if (op.computedBy.empty()) continue;
    std::cout << "  " << std::setw(10) << op.name << std::setw(17) << op.computedBy << op.layout
              << (op.form.empty() ? "" : ", as " + op.form) << '\n';
  }
  std::cout << "buffers:\n";
  for (const ValuePlace& place : decisions.values) {
    if (place.holder == ValueId::None) continue;
    std::cout << "  " << std::setw(10) << place.name << std::setw(27) << toString(place.holderType)
              << place.layout << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw Error("usage: npu-compile PROFILE MODEL OUTPUT");
  npu::registerSumSquares();
  const ConvertOptions options = {.verify = true,
                                  .save = {.target = argv[1], .strict = true},
                                  .beforeLayout = {npu::fuse()},
                                  .decisions = true};
  print(convert(argv[2], argv[3], options).decisions);
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
