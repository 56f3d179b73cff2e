#include "frontends/onnx/model.h"

#include <algorithm>
#include <array>

#include "core/support/check.h"
#include "core/tensor/strided.h"

namespace reaxis::onnx {
namespace {

// By TensorProto.DataType. The installed schema knows only the first seventeen.
constexpr std::array kDTypes = {
    DType::Unknown,    DType::F32,    DType::U8,         DType::I8,   DType::U16,  DType::I16,
    DType::I32,        DType::I64,    DType::String,     DType::Bool, DType::F16,  DType::F64,
    DType::U32,        DType::U64,    DType::C64,        DType::C128, DType::BF16, DType::F8E4M3FN,
    DType::F8E4M3FNUZ, DType::F8E5M2, DType::F8E5M2FNUZ, DType::U4,   DType::I4,   DType::F4E2M1,
    DType::F8E8M0,     DType::U2,     DType::I2};

// The first element is in the lowest bits.
void unpackBits(DType dtype, std::span<const std::byte> packed, std::span<std::byte> out) {
  const int bits = bitWidth(dtype);
  const int signBit = isInteger(dtype) && !isUnsigned(dtype) ? 1 << (bits - 1) : 0;
  for (size_t i = 0; i < out.size(); ++i) {
    const int element =
        static_cast<int>(packed[i * bits / 8] >> (i * bits % 8)) & ((1 << bits) - 1);
    out[i] = static_cast<std::byte>((element ^ signBit) - signBit);
  }
}

std::vector<std::byte> packBits(DType dtype, std::span<const std::byte> elements) {
  const int bits = bitWidth(dtype);
  const auto mask = static_cast<std::byte>((1 << bits) - 1);
  std::vector<std::byte> packed(packedSize(dtype, std::ssize(elements)));
  for (size_t i = 0; i < elements.size(); ++i)
    packed[i * bits / 8] |= (elements[i] & mask) << (i * bits % 8);
  return packed;
}

}  // namespace

std::optional<int64_t> versionOf(const OpsetImports& opsets, std::string_view domain) {
  for (const OpsetImport& opset : opsets) {
    if (isDefaultDomain(domain) ? isDefaultDomain(opset.domain) : opset.domain == domain)
      return opset.version;
  }
  return std::nullopt;
}

DType dtypeOfCode(int64_t code) {
  return code > 0 && code < std::ssize(kDTypes) ? kDTypes[code] : DType::Unknown;
}

int codeOf(DType dtype) {
  return static_cast<int>(std::ranges::find(kDTypes, dtype) - kDTypes.begin());
}

int opsetForTransposing(DType dtype) {
  if (bitWidth(dtype) == 2) return 25;
  if (dtype == DType::F8E8M0) return 24;
  if (dtype == DType::F4E2M1) return 23;
  return bitWidth(dtype) == 4 || (isFloat(dtype) && bitWidth(dtype) == 8) ? 21 : 1;
}

int64_t packedSize(DType dtype, int64_t elements) {
  const int bits = bitWidth(dtype);
  return (bits < 8 ? ceilDiv(elements, 8 / bits) : Dim(elements) * (bits / 8)).value();
}

Tensor unpackTensor(DType dtype, Ints shape, std::span<const std::byte> bytes,
                    std::shared_ptr<const void> owner) {
  const int64_t expected = packedSize(dtype, elementCount(shape));
  check(std::ssize(bytes) == expected, "expected {} bytes of data for {}{}, found {}", expected,
        dtype, shape, bytes.size());
  if (bitWidth(dtype) >= 8) return Tensor::borrow(dtype, std::move(shape), bytes, std::move(owner));
  return Tensor::deferred(dtype, std::move(shape),
                          [dtype, bytes, owner = std::move(owner)](std::span<std::byte> out) {
                            unpackBits(dtype, bytes, out);
                          });
}

void readPacked(const Tensor& tensor, const std::function<void(std::string_view)>& read) {
  const auto asText = [&](std::span<const std::byte> bytes) {
    read({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  };
  if (bitWidth(tensor.dtype()) >= 8) return tensor.readInPieces(asText);
  tensor.readOnce(
      [&](std::span<const std::byte> bytes) { asText(packBits(tensor.dtype(), bytes)); });
}

void forEachNode(const std::vector<NodeForm>& nodes,
                 const std::function<void(const NodeForm&)>& visit) {
  for (const NodeForm& node : nodes) {
    visit(node);
    for (const Subgraph& subgraph : node.subgraphs) forEachNode(subgraph.graph.nodes, visit);
  }
}

}  // namespace reaxis::onnx
