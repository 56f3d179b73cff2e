// Seeded random graphs keep their values through ONNX files in every layout, and a file that is
// read and written again stays the same. The end-to-end tests ask ONNX Runtime.
#include "frontends/onnx/onnx.h"

#include <gmock/gmock.h>

#include <array>
#include <cstdlib>

#include "reaxis/convert_layout.h"
#include "reaxis/io.h"
#include "reaxis/text.h"
#include "tests/support/random_graph.h"
#include "tests/support/same_values.h"

namespace reaxis {
namespace {

class Onnx : public testing::Test {
 protected:
  Graph throughFile(const Graph& graph, const OnnxWriteOptions& options = {}) {
    file_ = saveBytes(graph, "onnx", {.target = options.forOnnxRuntime ? "onnxruntime" : ""});
    return loadBytes(file_);
  }
  const std::string& lastFile() const { return file_; }

 private:
  std::string file_;
};

TEST_F(Onnx, RandomGraphs) {
  const char* count = std::getenv("REAXIS_GRAPHS");
  for (uint64_t seed = 0; seed < (count == nullptr ? 60 : std::stoull(count)) && !HasFailure();
       ++seed) {
    const Graph source = randomGraph(seed);
    const OnnxWriteOptions options{.forOnnxRuntime = seed % 4 == 2};
    Graph graph = source;
    PassManager()
        .add(convertLayout({.to = std::array{"NHWC", "NCHW", "NHWC", "NCHW2c"}[seed % 4],
                            .target = onnxTarget(graph, options)}))
        .add("fold-constants,simplify,dce")
        .run(graph);
    SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + toText(graph));
    const Graph read = throughFile(graph, options);
    const std::string written = lastFile();
    verify(read);
    EXPECT_EQ(valueDifference(source, read, {{"n", 2}, {"h", 5}}, seed), "");
    throughFile(read, options);
    EXPECT_TRUE(lastFile() == written) << toText(read);
  }
}

TEST_F(Onnx, RefusesAnAttributeThatNoFloatHolds) {
  for (const std::string alpha : {"1e+300", "1e-300"}) {
    const Graph graph =
        parseText("graph(%x: f32[2]) { %y = celu(%x) {alpha = " + alpha + "} return %y }");
    EXPECT_THAT([&] { throughFile(graph); }, testing::ThrowsMessage<Error>(testing::HasSubstr(
                                                 "range of 32-bit floats, found " + alpha)));
  }
}

TEST_F(Onnx, ComputesEveryKindOfDim) {
  const std::string text = R"(graph(%x: f32[n, h]) {
    %y = dims() {values = [h, 7, n*n*h - 2*h + 1, floordiv(h - 9, 4), floordiv(h, n), min(n, h), max(h - 6, n - 4)]}
    return %y
  })";
  for (const int opset : {9, 11, 17}) {
    Graph graph = parseText(text);
    graph.attributes.set("onnx.opset", opset);
    const Tensor x = Tensor::zeros(DType::F32, {2, 5});
    EXPECT_EQ(evaluate(throughFile(graph), {{"x", x}}).at(0).values<int64_t>(),
              (Ints{5, 7, 11, -1, 2, 2, -1}))
        << "opset " << opset;
  }
}

}  // namespace
}  // namespace reaxis
