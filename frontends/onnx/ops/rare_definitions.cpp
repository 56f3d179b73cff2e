// What some of ONNX's ops compute that take too little time to deserve an op of the IR.
#include "frontends/onnx/ops/spelling.h"
#include "passes/legalize/index_math.h"

namespace reaxis::onnx {
namespace {

/// `scores` holds the logarithms of probabilities, as [batch, class, ...].
ValueId likelihoodLoss(NodeImport& in, Expression scores) {
  declineUnless(scores.rank() >= 2 && in.rank(1) == scores.rank() - 1);
  Dims shape = scores.shape();
  shape.erase(shape.begin() + 1);
  Expression labels = scores.with(in.input(1)).reshaped(shape);
  std::optional<Expression> isIgnored;
  if (in.attribute("ignore_index") != nullptr) {
    isIgnored = labels.apply("equal", {labels.extent(in.integer("ignore_index"))});
    labels = where(*isIgnored, labels.number(0), labels);
  }
  const auto counted = [&](Expression x) {
    return isIgnored ? where(*isIgnored, x.number(0), x) : x;
  };
  const Expression picked =
      scores.apply("gather_elements", {labels.unsqueezed(1)}, {{"axis", 1}}).reshaped(shape);
  const Expression weights = in.has(2) ? scores.with(in.input(2)).apply("gather", {labels})
                                       : spreadTo(scores.number(1), shape);
  const Expression losses = counted(-picked * weights);
  const std::string reduction =
      importWord(in, "reduction", {{"mean", "mean"}, {"sum", "sum"}, {"none", "none"}});
  const auto total = [&](Expression x) {
    return reducedAlong(x.reshaped({product(shape)}), "sum", 0);
  };
  if (reduction == "none") return losses;
  return reduction == "sum" ? total(losses) : total(losses) / total(counted(weights));
}

ValueIds defineLikelihoodLoss(NodeImport& in) {
  return {likelihoodLoss(in, {in.builder(), in.input(0)})};
}

ValueIds defineCrossEntropyLoss(NodeImport& in) {
  const ValueId logarithms = in.add("softmax", {in.input(0)}, {{"axes", Ints{1}}, {"log", true}});
  return {likelihoodLoss(in, {in.builder(), logarithms}), logarithms};
}

// Each place of the cache reads either itself or an entry of the update, which follows the cache.
ValueIds defineTensorScatter(NodeImport& in) {
  const int axis = normalizedAxis(in.integer("axis", -2), in.rank(0));
  declineUnless(axis > 0 && in.rank(1) == in.rank(0));
  const bool wrapsAround = importWord(in, "mode", {{"linear", "no"}, {"circular", "yes"}}) == "yes";
  const Dims shape = in.shape(0);
  const Dims cache = around(shape, axis);
  const Dim count = in.shape(1)[axis];
  const Expression past(in.builder(), in.input(0));
  const Expression update = past.with(in.input(1)).reshaped({cache[0], count, cache[2]});
  const Expression all = concatenated({past.reshaped(cache), update}, 1);

  const Expression places = all.positions(2, cache[1]);
  Expression ahead = places;
  if (in.has(2))
    ahead = places - past.with(in.input(2)).cast(DType::I32).reshaped({shape[0], 1, 1});
  if (wrapsAround) ahead = ahead.apply("mod", {ahead.extent(cache[1])});
  const Expression sources =
      where(both(ahead > -1, ahead < ahead.extent(count)), ahead + ahead.extent(cache[1]), places);
  const Expression lanes =
      countingTo(places, cache[0]).reshaped({shape[0], extentOf(shape, 1, axis), 1});
  const Expression rows = lanes * lanes.extent(cache[1] + count) + sources;
  return {entriesAt(all.reshaped({cache[0] * (cache[1] + count), cache[2]}), rows).reshaped(shape)};
}

}  // namespace

void addRareDefinitions(Mappings& table) {
  table.definitions.insert({
      {"NegativeLogLikelihoodLoss", defineLikelihoodLoss},
      {"SoftmaxCrossEntropyLoss", defineCrossEntropyLoss},
      {"TensorScatter", defineTensorScatter},
  });
}

}  // namespace reaxis::onnx
