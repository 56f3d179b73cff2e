// Conv and ConvTranspose.
#include "core/ops/operands.h"
#include "frontends/onnx/ops/window.h"

namespace reaxis::onnx {
namespace {

ValueIds importConv(NodeImport& in) {
  const Attributes attributes = importConvAttributes(in, kKernel);
  in.assumeRank(kBias, 1);
  return in.addAll("conv", in.inputs(), attributes);
}

/// Sets the pads that give the result the spatial extents `wanted`.
void padToOutputShape(NodeImport& in, const Ints& wanted, Attributes& attributes) {
  const size_t count = in.rank(kData) - 2;
  const bool oddUnitAtEnd = in.text("auto_pad", "") == "SAME_UPPER";
  attributes.erase("pads");
  attributes.erase("padding");
  const Dims whole = in.builder().type(in.add("conv_transpose", in.inputs(), attributes)).shape;
  Ints extra = in.ints("output_padding").value_or(Ints(count, 0));
  const Ints strides = in.ints("strides").value_or(Ints(count, 1));
  declineUnless(wanted.size() == count && extra.size() == count && strides.size() == count);
  Ints pads(2 * count);
  for (size_t i = 0; i < count; ++i) {
    declineUnless(whole[i + 2].isStatic() && wanted[i] >= 0);
    const int64_t excess = whole[i + 2].value() - wanted[i];
    const int64_t total = std::max<int64_t>(excess, 0);
    pads[i] = oddUnitAtEnd ? total / 2 : total - total / 2;
    pads[count + i] = total - pads[i];
    extra[i] += total - excess;
    declineUnless(excess >= 0 || extra[i] < strides[i]);
  }
  attributes.set("pads", pads);
  attributes.set("output_padding", extra);
}

ValueIds importConvTranspose(NodeImport& in) {
  Attributes attributes = importConvAttributes(in, kKernel);
  in.assumeRank(kBias, 1);
  in.copy("output_padding", attributes, "output_padding");
  if (const std::optional<Ints> wanted = in.ints("output_shape"))
    padToOutputShape(in, *wanted, attributes);
  return in.addAll("conv_transpose", in.inputs(), attributes);
}

ValueIds exportConv(NodeExport& out) {
  Attributes attributes = exportConvAttributes(out.op(), kKernel);
  if (const Attribute* extra = out.op().attributes.find("output_padding"))
    attributes.set("output_padding", *extra);
  return out.emitSpatial(out.op().is("conv") ? "Conv" : "ConvTranspose", out.operands(),
                         attributes);
}

}  // namespace

void addConvMappings(Mappings& table) {
  table.imports["Conv"] = importConv;
  table.imports["ConvTranspose"] = importConvTranspose;
  table.exports["conv"] = {
      .write = exportConv, .runtimeKind = "Conv", .kernel = "Conv", .limits = windowLimits};
  table.exports["conv_transpose"] = {
      .write = exportConv, .runtimeKind = "ConvTranspose", .kernel = "ConvTranspose"};
}

}  // namespace reaxis::onnx
