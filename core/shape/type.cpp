#include "reaxis/type.h"

#include <array>

#include "core/support/check.h"
#include "core/support/quoting.h"

namespace reaxis {
namespace {

struct DTypeFacts {
  std::string_view name;
  int bits;
};

// In the order of the enumerators. Unknown types are priced like f32, the commonest.
constexpr std::array<DTypeFacts, 27> kFacts = {{
    {"unknown", 32}, {"bool", 8},       {"i2", 2},     {"i4", 4},         {"i8", 8},
    {"i16", 16},     {"i32", 32},       {"i64", 64},   {"u2", 2},         {"u4", 4},
    {"u8", 8},       {"u16", 16},       {"u32", 32},   {"u64", 64},       {"f4e2m1", 4},
    {"f8e4m3fn", 8}, {"f8e4m3fnuz", 8}, {"f8e5m2", 8}, {"f8e5m2fnuz", 8}, {"f8e8m0", 8},
    {"f16", 16},     {"bf16", 16},      {"f32", 32},   {"f64", 64},       {"c64", 64},
    {"c128", 128},   {"string", 64},
}};
static_assert(kFacts.size() == static_cast<size_t>(DType::String) + 1);

}  // namespace

bool isInteger(DType dtype) { return dtype >= DType::I2 && dtype <= DType::U64; }
bool isUnsigned(DType dtype) { return dtype >= DType::U2 && dtype <= DType::U64; }
bool isFloat(DType dtype) { return dtype >= DType::F4E2M1 && dtype <= DType::F64; }

bool isComputable(DType dtype) {
  return dtype >= DType::Bool && dtype <= DType::F64 && dtype != DType::F8E8M0;
}

int bitWidth(DType dtype) { return kFacts[static_cast<size_t>(dtype)].bits; }
int byteWidth(DType dtype) { return (bitWidth(dtype) + 7) / 8; }
std::string toString(DType dtype) { return std::string(kFacts[static_cast<size_t>(dtype)].name); }

std::optional<DType> parseDType(std::string_view name) {
  for (size_t i = 0; i < kFacts.size(); ++i) {
    if (kFacts[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

std::string toString(const Type& type) {
  if (!type.ranked) return toString(type.dtype) + "[*]";
  std::vector<std::string> axes;
  for (int axis = 0; axis < type.rank(); ++axis) {
    const Dim& extent = type.shape[axis];
    std::string& text = axes.emplace_back();
    if (!type.axisNames.empty() && !type.axisNames[axis].empty()) {
      text = quotedIfNeeded(type.axisNames[axis]) + ": ";
    }
    text += toString(extent);
    if (extent.symbolName() != nullptr && extent.upperBound()) {
      text += fmt::format(" <= {}", *extent.upperBound());
    }
  }
  return fmt::format("{}[{}]", type.dtype, fmt::join(axes, ", "));
}

}  // namespace reaxis
