#include "frontends/onnx/opaque_types.h"

#include <map>
#include <sstream>

#include "core/shape/bounds.h"

namespace reaxis::onnx {
namespace {

using Types = std::vector<Type>;
/// `inputs` has at least four entries.
using Rule = Types (*)(const NodeForm& node, const Types& inputs);

Type ofRank(DType dtype, int64_t rank) { return {dtype, Dims(rank, Dim::unknown())}; }

Type withDType(Type type, DType dtype) {
  type.dtype = dtype;
  return type;
}

DType dtypeAttribute(const NodeForm& node, const char* name, DType fallback) {
  const Attribute* value = node.attributes.find(name);
  if (value == nullptr) return fallback;
  return value->getIf<int64_t>() == nullptr ? DType::Unknown : dtypeOfCode(value->get<int64_t>());
}

Types sameShape(const NodeForm& node, const Types& in) {
  return {withDType(in[0], dtypeAttribute(node, "dtype", in[0].dtype))};
}

Types sameRank(const NodeForm& /*node*/, const Types& in) { return {withUnknownExtents(in[0])}; }

Types sameDType(const NodeForm& /*node*/, const Types& in) { return {Type::unranked(in[0].dtype)}; }

Types random(const NodeForm& node, const Types& /*in*/) {
  const Attribute* shape = node.attributes.find("shape");
  const Dims* dims = shape == nullptr ? nullptr : shape->getIf<Dims>();
  if (dims == nullptr || dims->size() > kMaxRank) return {};
  Type type{dtypeAttribute(node, "dtype", DType::F32), *dims};
  for (Dim& extent : type.shape) extent = max(extent, 0);
  return {type};
}

// With layout 0 these are [steps, directions, batch, hidden] and [directions, batch, hidden].
Types recurrent(const NodeForm& node, const Types& in) {
  Types types = {ofRank(in[0].dtype, 4), ofRank(in[0].dtype, 3), ofRank(in[0].dtype, 3)};
  const Attribute* layout = node.attributes.find("layout");
  const Type& recurrence = in[2];
  if ((layout != nullptr && *layout != Attribute(0)) || in[0].rank() != 3 || recurrence.rank() != 3)
    return types;
  const Dims state = {recurrence.shape[0], in[0].shape[1], recurrence.shape[2]};
  types[0].shape = {in[0].shape[0], state[0], state[1], state[2]};
  types[1].shape = types[2].shape = state;
  return types;
}

const std::map<std::string, Rule>& rules() {
  static const auto kRules = [] {
    std::map<std::string, Rule> rules;
    const auto add = [&](const std::string& kinds, Rule rule) {
      std::istringstream words(kinds);
      for (std::string kind; words >> kind;) rules[kind] = rule;
    };
    add("Bernoulli Dropout EyeLike RandomNormalLike RandomUniformLike ReverseSequence Trilu "
        "BatchNormalization InstanceNormalization LayerNormalization GroupNormalization Softmax "
        "Expm1 Log1p LogSoftmax Hardmax CumSum Clip ScatterND ScatterElements",
        sameShape);
    add("AveragePool CenterCropPad Concat Conv ConvTranspose DFT DeformConv LpPool MaxPool "
        "MaxRoiPool MaxUnpool Pad Resize Slice Upsample",
        sameRank);
    add("Add Sub Mul Div Compress Expand Flatten Gather MatMul Reshape Squeeze Transpose Unsqueeze",
        sameDType);
    add("com.microsoft:BiasGelu com.microsoft:FastGelu com.microsoft:Gelu com.microsoft:QuickGelu "
        "com.microsoft:SkipLayerNormalization",
        sameShape);
    add("RandomNormal RandomUniform", random);
    add("GRU LSTM RNN", recurrent);
    add("Shape", [](const NodeForm&, const Types&) { return Types{ofRank(DType::I64, 1)}; });
    add("Size SequenceLength", [](const NodeForm&, const Types&) { return Types{{DType::I64}}; });
    add("OptionalHasElement", [](const NodeForm&, const Types&) { return Types{{DType::Bool}}; });
    add("NonZero", [](const NodeForm&, const Types& in) {
      // Runtimes and the standard disagree on scalars.
      return Types{
          {DType::I64, {in[0].rank() > 0 ? Dim(in[0].rank()) : Dim::unknown(), Dim::unknown()}}};
    });
    add("NonMaxSuppression", [](const NodeForm&, const Types&) {
      return Types{{DType::I64, {Dim::unknown(), 3}}};
    });
    add("Multinomial", [](const NodeForm& node, const Types&) {
      return Types{ofRank(dtypeAttribute(node, "dtype", DType::I32), 2)};
    });
    add("Cast", [](const NodeForm& node, const Types& in) {
      return Types{withDType(in[0], dtypeAttribute(node, "to", DType::Unknown))};
    });
    add("STFT", [](const NodeForm&, const Types& in) { return Types{ofRank(in[0].dtype, 4)}; });
    add("Gemm", [](const NodeForm&, const Types& in) {
      // From opset 29 on, the first operand may have any rank.
      return Types{withUnknownExtents(in[0])};
    });
    return rules;
  }();
  return kRules;
}

}  // namespace

std::vector<Type> opaqueResultTypes(const NodeForm& node, const std::vector<Type>& inputs) {
  Types types;
  const auto rule = rules().find(qualifiedKind(node));
  if (rule != rules().end()) {
    Types padded = inputs;
    padded.resize(std::max<size_t>(inputs.size(), 4), Type::unranked());
    types = rule->second(node, padded);
  }
  types.resize(node.outputs.size(), Type::unranked());
  return types;
}

Type withUnknownExtents(const Type& type) {
  return type.ranked ? ofRank(type.dtype, type.rank()) : type;
}

}  // namespace reaxis::onnx
