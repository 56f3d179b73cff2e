#include <gmock/gmock.h>

#include "reaxis/io.h"
#include "reaxis/onnx_spelling.h"
#include "reaxis/text.h"

namespace reaxis {
namespace {

void registerScaling(const std::string& name) {
  registerOp({.name = name,
              .operands = {{"x"}},
              .attributes = {{"axis", AttributeKind::Axis}, {"gain", AttributeKind::Float, 2.0}},
              .infer = [](const Op& op) { return std::vector{op.type(0)}; }});
}

std::filesystem::path savedWith(const std::string& op) {
  const auto path = std::filesystem::path(testing::TempDir()) / (op + ".onnx");
  save(parseText("graph(%x: f32[2, 3]) { %y = " + op + "(%x) {axis = -1} return %y }"), path);
  return path;
}

TEST(OwnSpellings, KeepOperandsAndAttributesByDefault) {
  registerScaling("plain.scale");
  registerOnnxSpelling({.op = "plain.scale", .domain = "com.plain", .type = "Scale"});
  EXPECT_THAT(dump(load(savedWith("plain.scale"))),
              testing::HasSubstr("%y = plain.scale(%x) {axis = 1} : f32[2, 3]"));
}

TEST(OwnSpellings, CanTurnAnAttributeIntoAnInputOrLeaveTheNode) {
  registerScaling("odd.scale");
  registerOnnxSpelling(
      {.op = "odd.scale",
       .domain = "com.odd",
       .type = "Scale",
       .read = [](Builder& /*builder*/, const OnnxNode& /*node*/) { return std::nullopt; },
       .write =
           [](Builder& builder, const Op& op, const ValueIds& operands) {
             const ValueId gain = builder.constant(Tensor::scalar(DType::F32, op.real("gain")));
             return OnnxNode{{operands[0], gain}, {{"dim", op.axis()}}};
           }});
  const Graph graph = load(savedWith("odd.scale"));
  const Node& node = graph[graph.body().nodes.back()];
  EXPECT_EQ(node.def->name + ' ' + node.origin.domain + ' ' + node.origin.kind,
            "opaque com.odd Scale");
  EXPECT_EQ(node.attributes, (Attributes{{"dim", 1}}));
  EXPECT_EQ(*graph.constant(node.operands[1]), Tensor::scalar(DType::F32, 2));
}

}  // namespace
}  // namespace reaxis
