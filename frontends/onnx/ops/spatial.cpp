// Spatial ops other than the plain convolutions and pools.
#include "core/support/permutation.h"
#include "frontends/onnx/ops/spelling.h"
#include "frontends/onnx/ops/window.h"

namespace reaxis::onnx {
namespace {

ValueIds importBlocks(NodeImport& in) {
  in.assumeRank(0, 4);
  return in.addAll(in.kind() == "DepthToSpace" ? "depth_to_space" : "space_to_depth", in.inputs(),
                   {{"block", in.integer("blocksize")},
                    {"mode", importWord(in, "mode", {{"DCR", "DCR"}, {"CRD", "CRD"}})}});
}

ValueIds exportDepthToSpace(NodeExport& out) {
  if (out.op().attributes.has("mode")) out.requireOpset(11);
  return out.emitSpatial("DepthToSpace", out.operands(),
                         givenAttributes(out.op(), {{"blocksize", "block"}, {"mode", "mode"}}));
}

constexpr int kSpaceToDepthHasMode = 28;

ValueIds exportSpaceToDepth(NodeExport& out) {
  return out.emitSpatial("SpaceToDepth", out.operands(),
                         givenAttributes(out.op(), {{"blocksize", "block"}, {"mode", "mode"}}));
}

void blockLimits(NodeLimits& limits) {
  const Node& node = limits.node();
  limits.require(limits.fromOnnx() || !isInteger(limits.dtype()) || bitWidth(limits.dtype()) <= 8,
                 "op", "ONNX Runtime moves no blocks of {}", limits.dtype());
  limits.require(!node.is("space_to_depth") || !node.attributes.has("mode") ||
                     limits.opset() >= kSpaceToDepthHasMode,
                 "mode", "SpaceToDepth has only the mode DCR before opset {}",
                 kSpaceToDepthHasMode);
}

constexpr int kGridSampleHasAnyRank = 20;

Names gridModes(int opset) {
  if (opset >= kGridSampleHasAnyRank)
    return {{"linear", "linear"}, {"nearest", "nearest"}, {"cubic", "cubic"}};
  return {{"bilinear", "linear"}, {"nearest", "nearest"}, {"bicubic", "cubic"}};
}

ValueIds importGridSample(NodeImport& in, int opset) {
  declineUnless(in.rank(0) >= 3 && in.rank(0) <= 5);
  const Names paddings = {{"zeros", "zeros"}, {"border", "border"}, {"reflection", "reflection"}};
  return in.addAll("grid_sample", in.inputs(),
                   {{"mode", importWord(in, "mode", gridModes(opset))},
                    {"padding", importWord(in, "padding_mode", paddings)},
                    {"align_corners", in.flag("align_corners", false)}});
}

ValueIds exportGridSample(NodeExport& out) {
  const Op& op = out.op();
  if (op.rank(1) != 4) out.requireOpset(kGridSampleHasAnyRank);
  Attributes attributes =
      givenAttributes(op, {{"padding_mode", "padding"}, {"align_corners", "align_corners"}});
  attributes.set("mode", exportWord(op.text("mode"), gridModes(out.opset())));
  return out.emitSpatial("GridSample", out.operands(), attributes);
}

constexpr int kRoiAlignHasHalfPixel = 16;

Names roiAttributes() { return {{"sampling_ratio", "samples"}, {"spatial_scale", "scale"}}; }

ValueIds importRoiAlign(NodeImport& in) {
  in.assumeRank(0, 4);
  Attributes attributes = givenAttributes(in, roiAttributes());
  attributes.set("size", Ints{in.integer("output_height", 1), in.integer("output_width", 1)});
  attributes.set("mode", importWord(in, "mode", {{"avg", "avg"}, {"max", "max"}}));
  attributes.set("half_pixel",
                 in.opset() >= kRoiAlignHasHalfPixel &&
                     importWord(in, "coordinate_transformation_mode",
                                {{"half_pixel", "yes"}, {"output_half_pixel", "no"}}) == "yes");
  return in.addAll("roi_align", in.inputs(), attributes);
}

ValueIds exportRoiAlign(NodeExport& out) {
  const Op& op = out.op();
  if (op.flag("half_pixel")) out.requireOpset(kRoiAlignHasHalfPixel);
  Attributes attributes = givenAttributes(op, roiAttributes());
  attributes.set("output_height", op.ints("size")[0]);
  attributes.set("output_width", op.ints("size")[1]);
  attributes.set("mode", op.text("mode"));
  if (out.opset() >= kRoiAlignHasHalfPixel && !op.flag("half_pixel"))
    attributes.set("coordinate_transformation_mode", "output_half_pixel");
  return out.emitSpatial("RoiAlign", {out.operand(0), out.operand(1), asInt64(out, 2)}, attributes);
}

ValueIds importAffineGrid(NodeImport& in) {
  declineUnless(in.rank(1) == 1 && in.shape(1)[0].isStatic());
  return in.addAll("affine_grid", in.inputs(),
                   {{"align_corners", in.flag("align_corners", false)}});
}

ValueIds importDeformConv(NodeImport& in) {
  Attributes attributes = importConvAttributes(in, 1);
  attributes.set("offset_groups", in.integer("offset_group", 1));
  return in.addAll("deform_conv", in.inputs(), attributes);
}

ValueIds exportDeformConv(NodeExport& out) {
  Attributes attributes = exportConvAttributes(out.op(), 1);
  attributes.set("offset_group", out.op().integer("offset_groups"));
  return out.emitSpatial("DeformConv", out.operands(), attributes);
}

ValueIds importCol2Im(NodeImport& in) {
  const std::optional<Dims> size = in.known(1);
  const std::optional<Dims> window = in.known(2);
  declineUnless(size && window && allStatic(*window));
  in.assumeRank(0, 3);
  Attributes attributes = importWindow(in);
  attributes.set("size", *size);
  attributes.set("window", *window);
  return in.addAll("col2im", {in.input(0)}, attributes);
}

ValueIds exportCol2Im(NodeExport& out) {
  const ValueIds operands = {out.operand(0), out.list(out.op().dims("size")),
                             out.list(out.op().dims("window"))};
  return out.emit("Col2Im", operands, exportWindow(out.op()));
}

void col2ImLimits(NodeLimits& limits) {
  limits.require(!limits.node().attributes.has("padding"), "op", "Col2Im has only explicit pads");
}

// The odd unit is added to, or taken from, the end.
ValueIds importCenterCropPad(NodeImport& in) {
  const std::optional<Dims> sizes = in.known(1);
  const Ints axes = in.ints("axes").value_or(countUp(0, in.rank(0)));
  declineUnless(sizes && sizes->size() == axes.size());
  Dims low(in.rank(0));
  Dims high(in.rank(0));
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = normalizedAxis(axes[i], in.rank(0));
    const Dim growth = (*sizes)[i] - in.shape(0)[axis];
    low[axis] = floorDiv(max(growth, 0), 2) - floorDiv(max(-growth, 0), 2);
    high[axis] = growth - low[axis];
  }
  return in.addAll("pad", {in.input(0)}, {{"low", low}, {"high", high}});
}

}  // namespace

void addSpatialMappings(Mappings& table) {
  table.imports["DepthToSpace"] = table.imports["SpaceToDepth"] = importBlocks;
  table.exports["depth_to_space"] = {.write = exportDepthToSpace,
                                     .runtimeKind = "DepthToSpace",
                                     .kernel = "DepthToSpace",
                                     .limits = blockLimits};
  table.exports["space_to_depth"] = {
      .write = exportSpaceToDepth, .kernel = "SpaceToDepth", .limits = blockLimits};
  table.imports["GridSample"] = [](NodeImport& in) { return importGridSample(in, in.opset()); };
  // Exports to older opsets use the op that ONNX took over from ONNX Runtime.
  table.definitions["com.microsoft:GridSample"] = [](NodeImport& in) {
    return importGridSample(in, 16);
  };
  table.exports["grid_sample"] = {
      .write = exportGridSample, .kernel = "GridSample", .sinceOpset = 16};
  table.imports["RoiAlign"] = importRoiAlign;
  table.exports["roi_align"] = {.write = exportRoiAlign, .kernel = "RoiAlign", .sinceOpset = 10};
  table.imports["AffineGrid"] = importAffineGrid;
  table.exports["affine_grid"] = exportAs("AffineGrid", 20, {{"align_corners", "align_corners"}});
  table.imports["DeformConv"] = importDeformConv;
  table.exports["deform_conv"] = {
      .write = exportDeformConv, .kernel = "DeformConv", .sinceOpset = 19, .limits = windowLimits};
  table.imports["Col2Im"] = importCol2Im;
  table.exports["col2im"] = {.write = exportCol2Im, .sinceOpset = 18, .limits = col2ImLimits};
  table.imports["CenterCropPad"] = importCenterCropPad;
}

}  // namespace reaxis::onnx
