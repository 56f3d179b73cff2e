// Resize in all its versions, and Upsample before it.
#include "core/ops/resize.h"

#include "core/support/check.h"
#include "core/support/permutation.h"
#include "frontends/onnx/layout_function.h"
#include "frontends/onnx/ops/resize_axes.h"
#include "frontends/onnx/ops/spelling.h"

namespace reaxis::onnx {
namespace {

constexpr int kResizeExists = 10;
constexpr int kResizeHasModes = 11;
constexpr int kListsMayBeOmitted = 13;
constexpr int kResizeHasAxes = 18;

Names modes() { return {{"nearest", "nearest"}, {"linear", "linear"}, {"cubic", "cubic"}}; }

Names coordinates() {
  return {{"half_pixel", "half_pixel"},
          {"half_pixel_symmetric", "half_pixel_symmetric"},
          {"pytorch_half_pixel", "pytorch_half_pixel"},
          {"tf_half_pixel_for_nn", "tf_half_pixel"},
          {"align_corners", "align_corners"},
          {"asymmetric", "asymmetric"},
          {"tf_crop_and_resize", "crop"}};
}

Names roundings() {
  return {{"round_prefer_floor", "half_down"},
          {"round_prefer_ceil", "half_up"},
          {"floor", "floor"},
          {"ceil", "ceil"}};
}

Names aspects() {
  return {{"stretch", "stretch"}, {"not_larger", "not_larger"}, {"not_smaller", "not_smaller"}};
}

Names plainAttributes() {
  return {{"cubic_coeff_a", "cubic_a"},
          {"antialias", "antialias"},
          {"exclude_outside", "exclude_outside"},
          {"extrapolation_value", "outside_value"}};
}

/// The old ops round down along an axis that grows, and up along one that shrinks.
std::optional<std::string> oldRounding(const Floats& scales) {
  if (std::ranges::all_of(scales, [](double scale) { return scale >= 1; })) return "floor";
  if (std::ranges::all_of(scales, [](double scale) { return scale <= 1; })) return "ceil";
  return std::nullopt;
}

/// With `channelsLast` the operand is, while the lists and `axes` still count channels first.
ValueIds addResize(NodeImport& in, const ValueIds& operands, Attributes attributes,
                   bool channelsLast) {
  if (!channelsLast) return in.addAll("resize", operands, attributes);
  Ints toLast = countUp(0, in.rank(0));
  std::rotate(toLast.begin() + 1, toLast.begin() + 2, toLast.end());
  if (const Attribute* scales = attributes.find("scales")) {
    declineUnless(scales->getIf<Floats>() != nullptr &&
                  scales->get<Floats>().size() == toLast.size());
    attributes.set("scales", permuted(scales->get<Floats>(), toLast));
  } else {
    Ints axes = in.ints("axes").value_or(countUp(0, in.rank(0)));
    for (int64_t& axis : axes) axis = inverted(toLast)[normalizedAxis(axis, in.rank(0))];
    attributes.set("axes", axes);
  }
  return in.addAll("resize", operands, attributes);
}

ValueIds importOldResize(NodeImport& in, bool channelsLast) {
  Attributes attributes = {{"mode", importWord(in, "mode", modes())},
                           {"coordinates", "asymmetric"},
                           {"rounding", "floor"}};
  if (in.opset() < 9) {
    declineUnless(in.attribute("scales") != nullptr);
    in.copy("scales", attributes, "scales");
  } else if (in.kind() == "Resize" && in.text("mode", "nearest") == "nearest") {
    declineUnless(in.constant(1) != nullptr);
    const std::optional<std::string> rounding = oldRounding(in.constant(1)->values<double>());
    declineUnless(rounding.has_value());
    attributes.set("rounding", *rounding);
  }
  return addResize(in, in.inputs(), attributes, channelsLast);
}

ValueIds importResize(NodeImport& in, bool channelsLast) {
  if (in.kind() == "Upsample") declineUnless(in.opset() < kResizeExists);
  if (in.opset() < kResizeHasModes) return importOldResize(in, channelsLast);
  Attributes attributes = givenAttributes(in, plainAttributes());
  const std::string mapping = importWord(in, "coordinate_transformation_mode", coordinates());
  attributes.set("coordinates", mapping);
  attributes.set("mode", importWord(in, "mode", modes()));
  attributes.set("rounding", importWord(in, "nearest_mode", roundings()));
  attributes.set("aspect", importWord(in, "keep_aspect_ratio_policy", aspects()));
  const std::optional<Ints> axes = in.ints("axes");
  if (axes) attributes.set("axes", *axes);

  // An empty list stands for an omitted one.
  const auto list = [&](int input) {
    if (!in.has(input)) return ValueId::None;
    declineUnless(in.rank(input) == 1 && in.shape(input)[0].isStatic());
    return in.shape(input)[0] == 0 ? ValueId::None : in.input(input);
  };
  const ValueId scales = list(2);
  const ValueId sizes = list(3);
  declineUnless((scales == ValueId::None) != (sizes == ValueId::None));
  if (!axes)
    in.assumeRank(0, static_cast<int>(in.shape(sizes == ValueId::None ? 2 : 3)[0].value()));
  // The order of run-time lists for every axis is taken for the order of axes that runs.
  if (axes && std::ssize(*axes) == in.rank(0) && *axes != countUp(0, in.rank(0)))
    declineUnless(in.text("mode", "nearest") == "nearest" || in.known(3) ||
                  in.constant(2) != nullptr);
  return addResize(in, {in.input(0), scales, sizes, mapping == "crop" ? list(1) : ValueId::None},
                   attributes, channelsLast);
}

/// The lists of a Resize. They cover every axis in order, unless the op needs ONNX's `axes`.
class ResizeLists {
 public:
  ResizeLists(NodeExport& out, const Op& op) : out_(out), op_(op), axes_(countUp(0, op_.rank(0))) {
    if (op_.attributes.has("axes") && op_.ints("axes").size() < axes_.size()) {
      axes_ = op_.ints("axes");
    } else if (op_.attributes.has("aspect") && !op_.has(kResizeSizes)) {
      std::erase_if(axes_, [&](int64_t axis) { return op_.dims("sizes")[axis] == kKeepExtent; });
    }
  }

  const Ints& axes() const { return axes_; }
  bool coversAll() const { return std::ssize(axes_) == op_.rank(0); }

  ValueId scales() {
    return op_.has(kResizeScales) ? inOrder(kResizeScales) : floats(listed("scales"));
  }

  ValueId sizes() {
    if (op_.has(kResizeSizes)) return inOrder(kResizeSizes);
    Dims sizes = op_.dims("sizes");
    for (int64_t axis : axes_) {
      if (sizes[axis] == kKeepExtent) sizes[axis] = op_.shape(0)[axis];
    }
    return out_.list(permuted(sizes, axes_));
  }

  ValueId roi() {
    if (op_.has(kResizeRoi)) return inOrder(kResizeRoi);
    Floats roi = listed("roi_start");
    std::ranges::copy(listed("roi_end"), std::back_inserter(roi));
    return floats(roi);
  }

  ValueId omitted() { return out_.opset() < kListsMayBeOmitted ? floats({}) : ValueId::None; }

 private:
  Floats listed(const char* name) const { return permuted(op_.floats(name), axes_); }

  ValueId floats(const Floats& values) {
    return out_.builder().constant(Tensor::of(DType::F32, {std::ssize(values)}, values));
  }

  ValueId inOrder(int operand) {
    const ValueId list = operand == kResizeSizes ? asInt64(out_, operand) : out_.operand(operand);
    if (op_.ints("axes") == axes_) return list;
    const Ints entries = inverted(op_.ints("axes"));
    Dims order = toDims(entries);
    if (operand == kResizeRoi) {
      for (int64_t entry : entries) order.emplace_back(entry + op_.rank(0));
    }
    return out_.add("gather", {list, out_.list(order)});
  }

  NodeExport& out_;
  const Op& op_;
  Ints axes_;
};

bool hasOldSpelling(const Op& op) {
  if (hasSizes(op) || op.text("coordinates") != "asymmetric" || op.flag("antialias")) return false;
  return op.text("mode") == "linear" ||
         (op.text("mode") == "nearest" && oldRounding(op.floats("scales")) == op.text("rounding"));
}

ValueIds exportOldResize(NodeExport& out, const Op& op, const PortLayouts& layouts) {
  ResizeLists lists(out, op);
  Attributes attributes = {{"mode", op.text("mode")}};
  if (std::ranges::min(op.floats("scales")) < 1) out.requireOpset(kResizeExists);
  if (out.opset() < 9 && !op.has(kResizeScales)) {
    attributes.set("scales", op.floats("scales"));
    return out.emitSpatial("Upsample", {out.operand(0)}, attributes, layouts);
  }
  out.requireOpset(9);
  return out.emitSpatial(out.opset() < kResizeExists ? "Upsample" : "Resize",
                         {out.operand(0), lists.scales()}, attributes, layouts);
}

// Where no transposes help, the standard still has the op.
void resizeLimits(NodeLimits& limits) {
  limits.prefer(isPlainResize(limits.op()) || isChannelsLastInterpolation(limits.op()), "axes");
}

ValueIds exportResize(NodeExport& out) {
  Op op = out.op();
  PortLayouts layouts;
  if (isChannelsLastInterpolation(op)) {
    const Ints toFirst = {0, 3, 1, 2};
    layouts = PortLayouts::channelsLast(4);
    op.attributes = resizeAttributesFor(op, toFirst);
    op.operands[0].type.shape = permuted(op.shape(0), toFirst);
  }
  ResizeLists lists(out, op);
  if (!lists.coversAll() || op.attributes.has("aspect") || op.flag("antialias"))
    out.requireOpset(kResizeHasAxes);
  if (out.opset() < kResizeHasModes && hasOldSpelling(op)) return exportOldResize(out, op, layouts);
  out.requireOpset(op.text("coordinates") == "half_pixel_symmetric" ? 19 : kResizeHasModes);

  Attributes attributes = givenAttributes(op, plainAttributes());
  attributes.set("mode", op.text("mode"));
  attributes.set("coordinate_transformation_mode",
                 exportWord(op.text("coordinates"), coordinates()));
  if (op.attributes.has("rounding"))
    attributes.set("nearest_mode", exportWord(op.text("rounding"), roundings()));
  if (op.attributes.has("aspect")) attributes.set("keep_aspect_ratio_policy", op.text("aspect"));
  if (!lists.coversAll()) attributes.set("axes", lists.axes());
  ValueIds operands = {out.operand(0),
                       op.text("coordinates") == "crop" ? lists.roi() : lists.omitted(),
                       hasSizes(op) ? lists.omitted() : lists.scales()};
  if (hasSizes(op)) operands.push_back(lists.sizes());
  return out.emitSpatial("Resize", operands, attributes, layouts);
}

/// A fixed size for a dynamic batch axis only looks like a resize: the source could not run if it
/// were one.
bool keepsBatchAxis(const Op& proposed, const Op& current) {
  return current.rank(0) >= 4 && current.text("coordinates") != "crop" &&
         !current.shape(0)[0].isStatic() && proposed.shape(0)[0] == current.shape(0)[0] &&
         proposed.results[0].shape[0] == current.results[0].shape[0];
}

// Nearest neighbours off the innermost axes are slower than their channels-first form, and integers
// round differently when they are interpolated channels last.
std::optional<double> resizePenalty(const Op& proposed, const Op& current,
                                    const TargetFacts& target) {
  const int rank = proposed.rank(0);
  const bool isCall = isChannelsLastInterpolation(proposed) && !wantsChannelsFirst(target) &&
                      !target.forOnnxRuntime && proposed.text("mode") == "linear";
  // Legalizing can put transposes around any resize, but the solver places them better.
  constexpr double kHiddenTransposes = 100;
  if (rank == current.rank(0) && proposed.attributes == current.attributes)
    return isPlainResize(proposed) || isCall ? 0 : kHiddenTransposes;
  const std::string& mode = proposed.text("mode");
  if (mode != "nearest" && !isFloat(proposed.type(0).dtype)) return std::nullopt;
  Ints axes = resizedAxes(proposed);
  if (keepsBatchAxis(proposed, current)) std::erase(axes, 0);
  if (isCall && !contains(axes, 0)) return 0;
  if (!isPlainResize(proposed)) return std::nullopt;
  const bool plain = mode != "cubic" && !proposed.flag("antialias");
  const bool volume = plain && rank == 5 && current.rank(0) == 5;
  const bool innermost =
      axes.empty() || axes.front() >= 2 || (mode != "nearest" && hidesItsAxes(proposed));
  if ((rank == 4 || volume) && innermost) return 0;
  const bool runs = mode == "nearest" && plain && !wantsChannelsFirst(target) &&
                    rank <= std::max(current.rank(0), 5);
  return runs ? std::optional(0.0) : std::nullopt;
}

/// ONNX Runtime's layout transformer permutes constant scales and sizes along with the data, which
/// leaves a standard Resize. It passes over `roi`, `axes` and run-time lists.
ValueIds importRuntimeResize(NodeImport& in) {
  declineUnless(in.opset() >= kResizeHasModes && in.attribute("axes") == nullptr &&
                in.text("coordinate_transformation_mode", "") != "tf_crop_and_resize");
  for (int list : {2, 3}) declineUnless(!in.has(list) || in.constant(list) != nullptr);
  return importResize(in, false);
}

}  // namespace

void addResizeMappings(Mappings& table) {
  for (const char* kind : {"Resize", "Upsample"}) {
    table.imports[kind] = [](NodeImport& in) { return importResize(in, false); };
    table.channelsLastImports[kind] = [](NodeImport& in) { return importResize(in, true); };
  }
  table.imports[fmt::format("{}:Resize", kRuntimeDomain)] = importRuntimeResize;
  table.exports["resize"] = {
      .write = exportResize, .penalty = resizePenalty, .kernel = "Resize", .limits = resizeLimits};
}

}  // namespace reaxis::onnx
