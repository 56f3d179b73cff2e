// TensorFlow writes a dilation by moving the pixels of each block into the batch, convolving, and
// moving them back. Each move is a transpose between reshapes, on images that are channels last:
//
//     pad, [n, h, 2, w, 2, c] -> [2, 2, n, h, w, c], conv, the inverse transpose, crop
//         =>  conv {dilations = [2, 2], pads}
//
// The pad and the crop may be missing, and ops that work on each pixel may stand in between.
#include <algorithm>

#include "core/ops/slice.h"
#include "core/support/permutation.h"
#include "passes/recognise/block_order.h"
#include "passes/recognise/idioms.h"

namespace reaxis {
namespace {

/// What is added at the two ends of each axis; negative where it is cut off.
struct Margins {
  Dims low, high;
};

Ints channelsToFront(int64_t rank) {
  Ints perm = countUp(0, rank);
  std::rotate(perm.begin() + 1, perm.end() - 1, perm.end());
  return perm;
}

/// Those of a pad with zeros or of a slice, if it changes only the spatial axes of images.
std::optional<Margins> marginsOf(const Graph& graph, const Node& node) {
  if (node.operands.size() != 1 || !graph[node.operands[0]].type.ranked) return std::nullopt;
  const Op op = graph.op(node);
  Margins margins;
  if (node.is("pad")) {
    if (op.attributes.has("mode") || op.attributes.has("interior")) return std::nullopt;
    margins = {op.dims("low"), op.dims("high")};
  } else {
    for (const SliceRange& range : sliceRanges(op)) {
      const Dim rest = op.shape(0)[margins.low.size()] - range.first - range.count;
      if (range.step != 1 || range.count == 0 || !allStatic({range.first, rest}))
        return std::nullopt;
      margins.low.push_back(-range.first);
      margins.high.push_back(-rest);
    }
  }
  const auto isSpatial = [](const Dims& side) {
    return side.size() > 2 && side.front() == 0 && side.back() == 0;
  };
  return isSpatial(margins.low) && isSpatial(margins.high) ? std::optional(margins) : std::nullopt;
}

/// Whether `cut` is `images` with each spatial axis cut in two, given that a reshape joins them.
/// An extent that is rounded down loses nothing then, or the reshape would fail.
bool isCutFrom(const Dims& cut, const Dims& images) {
  if (images.size() < 3 || cut.size() != 2 * images.size() - 2) return false;
  for (size_t axis = 1; axis + 1 < images.size(); ++axis) {
    if (cut[2 * axis - 1] != floorDiv(images[axis], cut[2 * axis])) return false;
  }
  return cut.front() == images.front() && cut.back() == images.back();
}

Dims joinedBlocks(const Dims& cut) {
  Dims images = {cut.front()};
  for (size_t axis = 1; axis + 1 < cut.size(); axis += 2)
    images.push_back(cut[axis] * cut[axis + 1]);
  images.push_back(cut.back());
  return images;
}

/// The quantize or dequantize with a single scale that makes `value`, or null. In a quantized
/// graph, simplify puts one between a transpose and its reshape.
const Node* conversionOf(const Graph& graph, ValueId value, std::string_view opName) {
  const Node* node = graph.producer(value, opName);
  const auto isScalar = [&](ValueId parameter) {
    return parameter == ValueId::None || graph[parameter].type.shape.empty();
  };
  return node != nullptr && std::all_of(node->operands.begin() + 1, node->operands.end(), isScalar)
             ? node
             : nullptr;
}

/// `x` itself if there is no conversion.
ValueId convertedBy(Builder& builder, const Node* conversion, ValueId x) {
  if (conversion == nullptr) return x;
  Node node = *conversion;
  node.operands[0] = x;
  return builder.insert(std::move(node))[0];
}

/// The ops from a transpose that moves blocks into the batch to the one that moves them back.
class BatchedChain {
 public:
  explicit BatchedChain(const Match& match)
      : match_(match), graph_(match.graph()), builder_(match.builder()) {}

  /// Whether `last` ends such a chain.
  bool find(const Node& last) {
    constexpr int kLongestChain = 24;
    const Type& type = graph_[last.operands[0]].type;
    if (type.rank() < 4 || type.rank() % 2 != 0) return false;
    const int spatialRank = type.rank() / 2 - 1;
    const Ints perm = blocksIntoBatch(spatialRank);
    const Dims block(type.shape.begin(), type.shape.begin() + spatialRank);
    if (!permutes(&last, inverted(perm)) || !allStatic(block) || product(block) == 0) return false;
    block_ = toInts(block);
    ValueId value = last.operands[0];
    for (int step = 0; step < kLongestChain && match_.isInSameRegion(value); ++step) {
      const Node& node = graph_[graph_[value].producer];
      if (permutes(&node, perm)) {
        cut_ = node.operands[0];
        std::ranges::reverse(steps_);
        return shapesFit(shape(value), type.shape);
      }
      if (!addStep(node)) return false;
      value = steps_.back().input;
    }
    return false;
  }

  /// Whether no margin adds anything. A dynamic crop is mostly the remainder of a division by the
  /// block, which shows in a quotient of 0.
  bool onlyCuts(const Margins& margins) const {
    if (margins.low.size() != block_.size() + 2) return false;
    for (size_t i = 0; i < block_.size(); ++i) {
      for (const Dim& width : {margins.low[i + 1], margins.high[i + 1]}) {
        if (!provedAtMost(width, 0) && !provedAtMost(0, floorDiv(-width, block_[i]))) return false;
      }
    }
    return true;
  }

  /// The images that the chain gives, with `crops`, if any, applied. None if those reach too far.
  ValueId build(const std::optional<Margins>& crops) {
    auto [x, margins] = unpadded();
    for (size_t axis = 0; crops && axis < margins.low.size(); ++axis) {
      margins.low[axis] = margins.low[axis] + crops->low[axis];
      margins.high[axis] = margins.high[axis] + crops->high[axis];
      const Dim cutOff = min(margins.low[axis], 0) + min(margins.high[axis], 0);
      if (provedAtMost(shape(x)[axis] + cutOff, 0)) return ValueId::None;
    }
    Dims images = shape(x);
    images.insert(images.begin() + 1, unitAxes_, 1);
    x = builder_.reshape(x, images);
    Dims pads;
    for (Dims* side : {&margins.low, &margins.high}) {
      side->insert(side->begin() + 1, unitAxes_, 0);
      pads.insert(pads.end(), side->begin() + 1, side->end() - 1);
    }
    if (!allStatic(pads) || std::ranges::min(toInts(pads)) < 0 || !zeroReachesConv()) {
      x = builder_.add("pad", {x}, {{"low", margins.low}, {"high", margins.high}});
      pads.clear();
    }
    for (const Step& step : steps_) {
      x = repeat(step, x, pads);
      if (step.node->is("conv")) pads.clear();
    }
    images = shape(x);
    images.erase(images.begin() + 1, images.begin() + 1 + unitAxes_);
    return builder_.reshape(x, images);
  }

 private:
  struct Step {
    const Node* node;
    /// Channels last. For a convolution that is channels first, these lie beyond its transposes.
    ValueId input, output;
  };

  const Dims& shape(ValueId value) const { return graph_[value].type.shape; }

  bool permutes(const Node* node, const Ints& perm) const {
    return node != nullptr && node->is("transpose") && graph_.op(*node).ints("perm") == perm;
  }

  bool isPlainConv(const Node* node, const Strings& layouts) const {
    if (node == nullptr || !node->is("conv")) return false;
    const Attributes& given = node->attributes;
    return !given.has("strides") && !given.has("dilations") && !given.has("pads") &&
           !given.has("padding") && contains(layouts, graph_.op(*node).text("layout"));
  }

  bool worksOnPixels(const Node& node) const {
    static const Strings kPerElement = {"add", "mul", "relu", "clip", "quantize", "dequantize"};
    const Dims& from = shape(node.operands[0]);
    const Dims& to = shape(node.results[0]);
    if (node.is("reshape")) return from.back() == to.back();
    return contains(kPerElement, node.def->name) && from == to && !node.attributes.has("block") &&
           std::all_of(node.operands.begin() + 1, node.operands.end(), [&](ValueId other) {
             return other == ValueId::None ||
                    (graph_[other].type.ranked && shape(other).size() <= 1);
           });
  }

  bool addStep(const Node& node) {
    if (node.operands.empty() || node.operands[0] == ValueId::None) return false;
    const ValueId input = node.operands[0];
    const ValueId output = node.results[0];
    if (shape(input).size() < 2 || shape(output).size() < 2) return false;
    if (worksOnPixels(node) || isPlainConv(&node, {"NWC", "NHWC", "NDHWC"})) {
      steps_.push_back({&node, input, output});
      return true;
    }
    const Ints toFront = channelsToFront(std::ssize(shape(output)));
    const Node* conv = graph_.producer(input, "conv");
    if (!permutes(&node, inverted(toFront)) || !isPlainConv(conv, {"NCW", "NCHW", "NCDHW"}))
      return false;
    const Node* first = graph_.producer(conv->operands[0], "transpose");
    if (!permutes(first, toFront)) return false;
    steps_.push_back({conv, first->operands[0], output});
    return true;
  }

  /// Whether there are convolutions, and each sees the blocks as its batch and the spatial axes as
  /// its own. It may have unit axes before those, as when a sequence is given a height of 1.
  bool shapesFit(Dims blocks, const Dims& atEnd) {
    const auto conv =
        std::ranges::find_if(steps_, [](const Step& step) { return step.node->is("conv"); });
    if (conv == steps_.end()) return false;
    const int64_t spatialRank = std::ssize(block_);
    unitAxes_ = std::ssize(shape(conv->input)) - 2 - spatialRank;
    if (unitAxes_ < 0) return false;
    const auto asBatch = [&] {
      Dims images(1 + unitAxes_, 1);
      images[0] = product({blocks.begin(), blocks.begin() + spatialRank + 1});
      images.insert(images.end(), blocks.begin() + spatialRank + 1, blocks.end());
      return images;
    };
    for (const Step& step : steps_) {
      if (!step.node->is("conv")) continue;
      if (shape(step.input) != asBatch()) return false;
      const Dims& result = shape(step.output);
      std::copy(result.end() - spatialRank - 1, result.end(), blocks.end() - spatialRank - 1);
      if (result != asBatch()) return false;
    }
    return blocks == atEnd;
  }

  /// The images that were cut into blocks, and the zeros that were put around them first.
  std::pair<ValueId, Margins> unpadded() {
    const Node* dequantize = conversionOf(graph_, cut_, "dequantize");
    const Node* reshape =
        graph_.producer(dequantize == nullptr ? cut_ : dequantize->operands[0], "reshape");
    const bool isDirect = reshape != nullptr && isCutFrom(shape(cut_), shape(reshape->operands[0]));
    const ValueId x = isDirect ? convertedBy(builder_, dequantize, reshape->operands[0])
                               : builder_.reshape(cut_, joinedBlocks(shape(cut_)));
    if (const Node* pad = graph_.producer(x, "pad")) {
      if (const std::optional<Margins> margins = marginsOf(graph_, *pad))
        return {pad->operands[0], *margins};
    }
    return {x, {Dims(shape(x).size()), Dims(shape(x).size())}};
  }

  /// Whether a zero is still one at the first convolution, which may then do the padding itself.
  bool zeroReachesConv() const {
    const Node* quantize = nullptr;
    for (const Step& step : steps_) {
      const Node& node = *step.node;
      if (node.is("conv")) break;
      if (node.is("quantize") && quantize == nullptr) {
        quantize = &node;
      } else if (node.is("dequantize") && quantize != nullptr &&
                 haveOneZeroPoint(*quantize, node)) {
        quantize = nullptr;
      } else if (!node.is("reshape")) {
        return false;
      }
    }
    return quantize == nullptr;
  }

  bool haveOneZeroPoint(const Node& a, const Node& b) const {
    if (a.operands.size() < 3 || b.operands.size() < 3)
      return a.operands.size() == b.operands.size();
    const Tensor* first = graph_.constant(a.operands[2]);
    const Tensor* second = graph_.constant(b.operands[2]);
    return first != nullptr && second != nullptr && *first == *second;
  }

  /// Does the step on whole images.
  ValueId repeat(const Step& step, ValueId x, const Dims& pads) {
    if (step.node->is("reshape")) return x;
    Node node = *step.node;
    const int64_t rank = std::ssize(shape(x));
    const Ints perm = step.input == node.operands[0] ? countUp(0, rank) : channelsToFront(rank);
    node.operands[0] = builder_.transpose(x, perm);
    if (node.is("conv")) {
      Ints dilations = block_;
      dilations.insert(dilations.begin(), unitAxes_, 1);
      node.attributes.set("dilations", dilations);
      if (!pads.empty()) node.attributes.set("pads", pads);
    }
    return builder_.transpose(builder_.insert(std::move(node))[0], inverted(perm));
  }

  const Match& match_;
  const Graph& graph_;
  Builder& builder_;
  Ints block_;
  /// What the first transpose reads.
  ValueId cut_ = ValueId::None;
  std::vector<Step> steps_;
  int64_t unitAxes_ = 0;
};

Replacement dilateFromCrop(const Match& match) {
  const Graph& graph = match.graph();
  const Node* reshape = match.producer(0, "reshape");
  const Node* last =
      reshape == nullptr ? nullptr : graph.producer(reshape->operands[0], "transpose");
  BatchedChain chain(match);
  if (last == nullptr || !chain.find(*last)) return std::nullopt;
  const std::optional<Margins> crops = marginsOf(graph, match.node());
  if (!crops || !chain.onlyCuts(*crops) ||
      match.op().shape(0) != joinedBlocks(graph[last->results[0]].type.shape) ||
      !match.hasOneReader(match.operand(0)) || !match.hasOneReader(last->results[0])) {
    return std::nullopt;
  }
  const ValueId images = chain.build(crops);
  return images == ValueId::None ? Replacement() : ValueIds{images};
}

/// Replacing the reshape too keeps dynamic extents from being rounded to whole blocks.
Replacement dilateFromReshape(const Match& match) {
  const Graph& graph = match.graph();
  const Node* quantize = conversionOf(graph, match.operand(0), "quantize");
  const ValueId cut = quantize == nullptr ? match.operand(0) : quantize->operands[0];
  const Node* last = graph.producer(cut, "transpose");
  BatchedChain chain(match);
  if (last == nullptr || !chain.find(*last) ||
      match.op().results[0].shape != joinedBlocks(graph[cut].type.shape))
    return std::nullopt;
  return ValueIds{convertedBy(match.builder(), quantize, chain.build(std::nullopt))};
}

Replacement dilateFromTranspose(const Match& match) {
  BatchedChain chain(match);
  if (!chain.find(match.node())) return std::nullopt;
  const Dims cut = match.op().results[0].shape;
  return ValueIds{match.builder().reshape(chain.build(std::nullopt), cut)};
}

}  // namespace

bool recogniseDilations(Graph& graph) {
  bool movesBlocks = false;
  graph.forEachNode([&](NodeId id) {
    if (!graph[id].is("transpose")) return;
    const Ints perm = graph.op(graph[id]).ints("perm");
    movesBlocks =
        movesBlocks || (perm.size() >= 4 && perm == blocksIntoBatch(std::ssize(perm) / 2 - 1));
  });
  if (!movesBlocks) return false;
  // The longest spelling goes first, in a walk of its own, because it contains the others.
  bool changed = applyRewrites(graph, {{"dilations", {"slice", "pad"}, dilateFromCrop}});
  changed |= applyRewrites(graph, {{"dilations", {"reshape"}, dilateFromReshape}});
  changed |= applyRewrites(graph, {{"dilations", {"transpose"}, dilateFromTranspose}});
  return changed;
}

}  // namespace reaxis
