// DFT, STFT, the windows and MelWeightMatrix.
#include "core/ops/signals.h"

#include "core/support/permutation.h"
#include "frontends/onnx/ops/spelling.h"

namespace reaxis::onnx {
namespace {

constexpr int kSignalOpset = 17;
constexpr int kDftAxisIsInput = 20;

/// ONNX Runtime takes a matrix for a batch of real signals, and so do exporters.
ValueId signalWithParts(NodeImport& in) {
  declineUnless(isFloat(in.dtype(0)) && in.rank(0) >= 2);
  const Dims& shape = in.shape(0);
  if (shape.size() == 2) return in.reshape(in.input(0), {shape[0], shape[1], 1});
  declineUnless(shape.back().isStatic());
  return in.input(0);
}

ValueIds importDft(NodeImport& in) {
  declineUnless(in.rank(0) > 2);
  const Ints axis = in.opset() >= kDftAxisIsInput ? in.listFrom("axis", 2).value_or(Ints{-2})
                                                  : Ints{in.integer("axis", 1)};
  declineUnless(axis.size() == 1);
  const ValueId signal = signalWithParts(in);
  return in.addAll("dft", {signal, in.optionalInput(1)},
                   {{"axis", axis[0]},
                    {"inverse", in.flag("inverse", false)},
                    {"onesided", in.flag("onesided", false)}});
}

ValueIds exportDft(NodeExport& out) {
  const Op& op = out.op();
  Attributes attributes = givenAttributes(op, {{"inverse", "inverse"}, {"onesided", "onesided"}});
  ValueIds operands = {out.operand(0), out.operand(1)};
  Type result = op.results[0];
  // A lone signal becomes a batch of one, as signalWithParts explains.
  const bool isLone = op.rank(0) == 2;
  if (isLone) {
    operands[0] = out.builder().reshape(operands[0], {1, op.shape(0)[0], op.shape(0)[1]});
    result = {result.dtype, {1, result.shape[0], result.shape[1]}};
  }
  const int axis = isLone ? 1 : op.axis();
  if (out.opset() >= kDftAxisIsInput) {
    operands.push_back(out.scalar(DType::I64, axis));
  } else {
    attributes.set("axis", axis);
  }
  if (operands.back() == ValueId::None) operands.pop_back();
  const ValueId bins = out.emit("DFT", operands, attributes, {result})[0];
  return {out.builder().reshape(bins, op.results[0].shape)};
}

ValueIds importStft(NodeImport& in) {
  declineUnless(in.has(signals::kWindow) || in.has(signals::kFrameLength));
  ValueIds operands = in.inputs();
  operands[0] = signalWithParts(in);
  return in.addAll("stft", operands, {{"onesided", in.flag("onesided", true)}});
}

Attributes resultTypeOf(NodeImport& in) {
  return {{"dtype", in.elementType("output_datatype").value_or(DType::F32)}};
}

Names windowKinds() {
  return {{"HannWindow", "hann"}, {"HammingWindow", "hamming"}, {"BlackmanWindow", "blackman"}};
}

ValueIds exportCosineWindow(NodeExport& out) {
  const Op& op = out.op();
  return out.emit(exportWord(op.text("kind"), windowKinds()), out.operands(),
                  givenAttributes(op, {{"periodic", "periodic"}, {"output_datatype", "dtype"}}));
}

}  // namespace

void addSignalMappings(Mappings& table) {
  table.imports["DFT"] = importDft;
  table.exports["dft"] = {.write = exportDft, .sinceOpset = kSignalOpset};
  table.imports["STFT"] = importStft;
  table.exports["stft"].sinceOpset = kSignalOpset;
  table.exports["stft"].write = [](NodeExport& out) {
    return out.emit("STFT", out.operands(), {{"onesided", out.op().flag("onesided")}});
  };
  for (const auto& [kind, word] : windowKinds()) {
    table.imports[kind] = [word = word](NodeImport& in) {
      Attributes attributes = resultTypeOf(in);
      attributes.set("kind", word);
      attributes.set("periodic", in.flag("periodic", true));
      return in.addAll("cosine_window", in.inputs(), attributes);
    };
  }
  table.exports["cosine_window"] = {.write = exportCosineWindow, .sinceOpset = kSignalOpset};
  table.imports["MelWeightMatrix"] = [](NodeImport& in) {
    return in.addAll("mel_weights", in.inputs(), resultTypeOf(in));
  };
  table.exports["mel_weights"] =
      exportAs("MelWeightMatrix", kSignalOpset, {{"output_datatype", "dtype"}});
}

}  // namespace reaxis::onnx
