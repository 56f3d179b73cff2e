// ONNX's norms as `normalize` and `batch_norm`, whose parameters are broadcast against x.
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/onnx/mapping.h"

namespace reaxis::onnx {
namespace {

double epsilonOf(NodeImport& in) { return in.real("epsilon", 1e-5F); }

/// The IR says nothing of the precision that statistics are kept in, so it must be the default.
void expectDefaultStash(NodeImport& in) { declineUnless(in.integer("stash_type", 1) == 1); }

/// x, and then `count` lists of parameters, each in `shape` with `unitAxes` more axes behind it.
ValueIds withParameters(NodeImport& in, ValueId x, int count, Dims shape, int unitAxes) {
  ValueIds operands = {x};
  const bool isList = shape.size() == 1;
  const Dim length = product(shape);
  shape.insert(shape.end(), unitAxes, 1);
  for (int i = 1; i <= count; ++i) {
    if (in.type(i).ranked) {
      declineUnless(in.rank(i) == 1 && !provedDifferent(in.shape(i)[0], length));
      if (isList && in.shape(i)[0].isStatic()) shape[0] = in.shape(i)[0];
    }
    operands.push_back(in.builder().reshape(in.input(i), shape));  // A weight keeps its name.
  }
  return operands;
}

ValueIds withChannelParameters(NodeImport& in, int count, bool channelsLast) {
  const int channels = channelsLast ? in.rank(0) - 1 : 1;
  return withParameters(in, in.input(0), count, {in.shape(0)[channels]}, in.rank(0) - 1 - channels);
}

ValueIds importBatchNorm(NodeImport& in, bool channelsLast) {
  in.attribute("momentum");  // It matters only in training.
  declineUnless(in.outputCount() == 1 && !in.flag("training_mode", false) &&
                in.flag("spatial", true) && in.rank(0) >= 2);
  return in.addAll("batch_norm", withChannelParameters(in, 4, channelsLast),
                   {{"epsilon", epsilonOf(in)}});
}

ValueIds importInstanceNorm(NodeImport& in, bool channelsLast) {
  declineUnless(in.rank(0) >= 3);
  const Ints axes = channelsLast ? countUp(1, in.rank(0) - 1) : countUp(2, in.rank(0));
  return in.addAll("normalize", withChannelParameters(in, 2, channelsLast),
                   {{"axes", axes}, {"epsilon", epsilonOf(in)}});
}

/// Splits the channels into groups, and normalises over all but the batch and the groups.
ValueIds importGroups(NodeImport& in, int64_t groups, bool perChannel, bool channelsLast) {
  declineUnless(in.rank(0) >= 2 && groups >= 1);
  const Dims shape = in.shape(0);
  const int at = channelsLast ? in.rank(0) - 1 : 1;
  const std::optional<Dim> members = exactDiv(shape[at], groups);
  declineUnless(members.has_value());
  if (members == 1 && in.rank(0) > 2) return importInstanceNorm(in, channelsLast);
  Dims split = shape;
  split[at] = *members;
  split.insert(split.begin() + at, groups);
  Ints axes = countUp(1, std::ssize(split));
  std::erase(axes, at);
  const ValueIds operands =
      withParameters(in, in.reshape(in.input(0), split), 2, {groups, perChannel ? *members : 1},
                     in.rank(0) - 1 - at);
  const ValueId y = in.add("normalize", operands, {{"axes", axes}, {"epsilon", epsilonOf(in)}});
  return {in.reshape(y, shape)};
}

ValueIds importGroupNorm(NodeImport& in, bool channelsLast) {
  expectDefaultStash(in);
  return importGroups(in, in.integer("num_groups"), in.opset() >= 21, channelsLast);
}

ValueIds importGroupNormFunction(NodeImport& in) {
  const std::optional<Dims> shape = in.known(3);
  declineUnless(shape && shape->size() == 3 && allStatic(*shape));
  return importGroups(in, (*shape)[1].value(), false, true);
}

bool broadcastsTo(const Dims& own, const Dims& shape) {
  return own.size() <= shape.size() &&
         std::equal(own.rbegin(), own.rend(), shape.rbegin(),
                    [](const Dim& a, const Dim& b) { return a == 1 || !provedDifferent(a, b); });
}

ValueIds importLayerNorm(NodeImport& in) {
  expectDefaultStash(in);
  declineUnless(!in.wants(1) && !in.wants(2) && in.dtype(0) == in.dtype(1));
  for (int i = 1; i < in.inputCount(); ++i)
    declineUnless(!in.has(i) || broadcastsTo(in.shape(i), in.shape(0)));
  const int axis = normalizedAxis(in.integer("axis", -1), in.rank(0));
  return in.addAll("normalize", in.inputs(),
                   {{"kind", in.kind() == "RMSNormalization" ? "rms" : "standard"},
                    {"axes", countUp(axis, in.rank(0))},
                    {"epsilon", epsilonOf(in)}});
}

ValueIds importLpNorm(NodeImport& in) {
  const int64_t p = in.integer("p", 2);
  declineUnless(p == 1 || p == 2);
  return in.addAll("normalize", {in.input(0)},
                   {{"kind", p == 1 ? "l1" : "l2"}, {"axes", Ints{in.integer("axis", -1)}}});
}

ValueIds importMeanVarianceNorm(NodeImport& in) {
  const Ints axes = in.ints("axes").value_or(Ints{0, 2, 3});
  declineUnless(in.opset() >= 9 && !axes.empty() && std::ranges::max(axes) < in.rank(0));
  return in.addAll("normalize", {in.input(0)}, {{"axes", axes}});
}

}  // namespace

void addNormalizeImports(Mappings& table) {
  for (const auto& entry : {std::pair{"BatchNormalization", &importBatchNorm},
                            {"InstanceNormalization", &importInstanceNorm},
                            {"GroupNormalization", &importGroupNorm}}) {
    table.imports[entry.first] = [entry](NodeImport& in) { return entry.second(in, false); };
    table.channelsLastImports[entry.first] = [entry](NodeImport& in) {
      return entry.second(in, true);
    };
  }
  table.channelsLastImports["GroupNorm"] = importGroupNormFunction;
  table.imports["LayerNormalization"] = table.imports["RMSNormalization"] = importLayerNorm;
  table.imports["LpNormalization"] = importLpNorm;
  table.imports["MeanVarianceNormalization"] = importMeanVarianceNorm;
}

}  // namespace reaxis::onnx
