#include "frontends/common/npy.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/shape/bounds.h"
#include "core/support/check.h"
#include "core/support/permutation.h"
#include "core/support/quoting.h"
#include "frontends/common/files.h"

namespace reaxis {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kAlignment = 64;

using TypeCode = std::pair<DType, std::string_view>;
constexpr std::array<TypeCode, 14> kTypeCodes = {{
    {DType::Bool, "|b1"},
    {DType::I8, "|i1"},
    {DType::I16, "<i2"},
    {DType::I32, "<i4"},
    {DType::I64, "<i8"},
    {DType::U8, "|u1"},
    {DType::U16, "<u2"},
    {DType::U32, "<u4"},
    {DType::U64, "<u8"},
    {DType::F16, "<f2"},
    {DType::F32, "<f4"},
    {DType::F64, "<f8"},
    {DType::C64, "<c8"},
    {DType::C128, "<c16"},
}};

/// What follows `'key':` in the header, which is a Python dictionary, up to one of `ends`.
std::string_view field(std::string_view header, std::string_view key, std::string_view ends) {
  const size_t start = header.find(':', header.find(fmt::format("'{}'", key)));
  check(start != std::string_view::npos, "expected '{}' in the header", key);
  header.remove_prefix(std::min(header.find_first_not_of(": '(", start), header.size()));
  return header.substr(0, header.find_first_of(ends));
}

Ints parseShape(std::string_view text) {
  Ints shape;
  while (!text.empty()) {
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    check(error == std::errc() && std::ssize(shape) <= kMaxRank,
          "expected a shape of at most {} integers in the header", kMaxRank);
    text.remove_prefix(std::min(text.find_first_not_of(", ", end - text.data()), text.size()));
  }
  return shape;
}

Tensor parseNpy(const MappedFile& file) {
  const std::string_view text = file.text();
  constexpr size_t kLengthStart = kMagic.size() + 2;
  check(text.starts_with(kMagic) && text.size() >= kLengthStart + 4, "not a .npy file");
  const size_t headerStart = kLengthStart + (text[kMagic.size()] == 1 ? 2 : 4);
  size_t length = 0;
  for (size_t i = headerStart; i > kLengthStart; --i) {
    length = length << 8 | std::to_integer<size_t>(file.bytes[i - 1]);
  }
  check(length <= text.size() - headerStart, "the file ends inside its header");
  const std::string_view header = text.substr(headerStart, length);

  const std::string_view code = field(header, "descr", "'");
  const auto* const type = std::ranges::find(kTypeCodes, code, &TypeCode::second);
  check(type != kTypeCodes.end(), "expected little-endian numbers, found elements of type {}",
        quotedString(code));
  const Ints shape = parseShape(field(header, "shape", ")"));
  Ints perm = countUp(0, std::ssize(shape));
  if (field(header, "fortran_order", ",} ") == "True") std::ranges::reverse(perm);
  return Tensor::borrow(type->first, permuted(shape, perm),
                        file.bytes.subspan(headerStart + length), file.owner)
      .transposed(perm);
}

}  // namespace

Tensor readNpy(const Readable& source) {
  const MappedFile file = source.contents();
  return withContext([&] { return source.name().string(); }, [&] { return parseNpy(file); });
}

void writeNpy(const Tensor& tensor, const std::filesystem::path& path) {
  const DType dtype = tensor.dtype();
  const auto* const type = std::ranges::find(kTypeCodes, dtype, &TypeCode::first);
  if (type == kTypeCodes.end()) {
    const DType integer = isUnsigned(dtype) ? DType::U8 : DType::I8;
    return writeNpy(tensor.cast(isFloat(dtype) ? DType::F32 : integer), path);
  }
  std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{})}}", type->second,
                  fmt::join(tensor.shape(), ", "), tensor.rank() == 1 ? "," : "");
  header.append(kAlignment - (kMagic.size() + 4 + header.size()) % kAlignment, ' ').back() = '\n';
  const std::string versionAndLength = {1, 0, static_cast<char>(header.size() % 256),
                                        static_cast<char>(header.size() / 256)};
  OutputFile file(path);
  file.write(std::string(kMagic) + versionAndLength + header);
  file.write(tensor.bytes());
  file.commit();
}

}  // namespace reaxis
