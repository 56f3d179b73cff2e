// Loads a model, runs passes on it, dumps the IR before and after, and saves the result:
//
//     run_passes model.onnx model.nhwc.onnx
#include <iostream>

#include "reaxis/error.h"
#include "reaxis/io.h"
#include "reaxis/text.h"

int main(int argc, char** argv) try {
  using namespace reaxis;
  if (argc != 3) throw Error("expected two files: a model and the result");

  Graph graph = load(argv[1]);
  std::cout << "// before\n" << dump(graph);

  PassManager passes;
  passes.add("fold-constants,simplify");  // By name, as in `reaxis opt`, or as values:
  passes.add(convertLayout({.to = "NHWC"})).add(eliminateDeadCode());
  passes.run(graph);
  std::cout << "\n// after\n" << dump(graph);

  save(graph, argv[2]);
} catch (const reaxis::Error& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
