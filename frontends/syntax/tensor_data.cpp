#include "frontends/syntax/tensor_data.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/support/number_text.h"
#include "core/tensor/noise.h"
#include "core/tensor/strided.h"

namespace reaxis::text {
namespace {

/// More elements than this are written in hexadecimal, which is shorter and faster.
constexpr int64_t kMaxListed = 256;
/// For the forms in which a few characters stand for many elements.
constexpr int64_t kMaxGenerated = int64_t{1} << 26;

/// Calls `use` with a zero of a C++ type that holds every value of a computable `dtype`.
template <class Use>
auto withExactType(DType dtype, Use&& use) {
  if (isFloat(dtype)) return dtype == DType::F64 ? use(double{}) : use(float{});
  return dtype == DType::U64 ? use(uint64_t{}) : use(int64_t{});
}

/// Floats may round, but not to or from infinity or NaN.
template <class T>
bool fits(DType dtype, T value) {
  const T stored = Tensor::of(dtype, {}, std::vector{value}).template values<T>()[0];
  if (!isFloat(dtype)) return stored == value;
  return std::isinf(stored) == std::isinf(value) && std::isnan(stored) == std::isnan(value);
}

template <class T>
class ElementParser {
 public:
  ElementParser(Lexer& lexer, DType dtype, const Ints& shape)
      : lexer_(lexer), dtype_(dtype), shape_(shape) {}

  Tensor parseRepeated() {
    parseElement();
    const Tensor one = Tensor::of(dtype_, {}, values_);
    const StridedView view{shape_, Ints(shape_.size(), 0)};
    return Tensor::deferred(dtype_, shape_, [one, view](std::span<std::byte> out) {
      if (!out.empty()) copyStrided(one.bytes().data(), byteWidth(one.dtype()), view, out.data());
    });
  }

  Tensor parseListed() {
    Lexer ahead = lexer_;
    ahead.take();
    parseAxis(ahead.at("[") && !shape_.empty() ? shape_ : Ints{elementCount(shape_)}, 0);
    return Tensor::of(dtype_, shape_, values_);
  }

 private:
  void parseAxis(const Ints& extents, size_t axis) {
    if (axis == extents.size()) return parseElement();
    const Token start = lexer_.peek();
    int64_t count = 0;
    lexer_.takeList("[", "]", [&] {
      parseAxis(extents, axis + 1);
      ++count;
    });
    if (count != extents[axis]) {
      lexer_.failAt(start, fmt::format("expected {} elements, found {}", extents[axis], count));
    }
  }

  void parseElement() {
    const Token start = lexer_.peek();
    if (dtype_ == DType::Bool && (lexer_.accept("true") || lexer_.accept("false"))) {
      values_.push_back(start.text == "true" ? 1 : 0);
      return;
    }
    values_.push_back(parseNumber<T>(lexer_));
    if (!fits(dtype_, values_.back())) {
      lexer_.failAt(start, fmt::format("{} does not fit in {}", values_.back(), dtype_));
    }
  }

  Lexer& lexer_;
  DType dtype_;
  const Ints& shape_;
  std::vector<T> values_;
};

Tensor parseSeeded(Lexer& lexer, DType dtype, const Ints& shape) {
  lexer.expect("(");
  const auto seed = parseNumber<uint64_t>(lexer);
  NoiseRange range = usualNoiseRange(dtype);
  if (lexer.accept(",")) {
    const Token start = lexer.peek();
    range.low = parseNumber<double>(lexer);
    lexer.expect(",");
    range.high = parseNumber<double>(lexer);
    const bool holds = range.low < range.high && std::isfinite(range.high - range.low) &&
                       fits(dtype, range.low) && fits(dtype, range.high - (isFloat(dtype) ? 0 : 1));
    if (!holds) {
      lexer.failAt(start, fmt::format("expected a range of {} values, found {} to {}", dtype,
                                      range.low, range.high));
    }
  }
  lexer.expect(")");
  return Tensor::deferred(dtype, shape, [=](std::span<std::byte> out) {
    std::ranges::copy(noise(dtype, shape, seed, range).bytes(), out.begin());
  });
}

Tensor parseHex(Lexer& lexer, DType dtype, const Ints& shape) {
  const Token token = lexer.expect(TokenKind::String, "a string of hexadecimal digits");
  const std::string_view digits = token.text.substr(1, token.text.size() - 2);
  return lexer.blame(token, [&] {
    const int64_t expected = (Dim(elementCount(shape)) * byteWidth(dtype) * 2).value();
    check(std::ssize(digits) == expected, "expected {} hexadecimal digits, found {}", expected,
          digits.size());
    return Tensor::build(dtype, shape, [&](std::span<std::byte> out) {
      const char* next = digits.data();
      for (std::byte& byte : out) {
        uint8_t value = 0;
        if (std::from_chars(next, next + 2, value, 16).ptr != next + 2) {
          fail("expected a hexadecimal byte at digit {}", next - digits.data() + 1);
        }
        byte = std::byte{value};
        next += 2;
      }
    });
  });
}

std::string hexText(std::span<const std::byte> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text = "hex \"";
  text.reserve(text.size() + 2 * bytes.size() + 1);
  for (const std::byte byte : bytes) {
    text += kDigits[std::to_integer<size_t>(byte >> 4)];
    text += kDigits[std::to_integer<size_t>(byte) % 16];
  }
  return text += '"';
}

/// Whether numbers say all: they have no way to tell one NaN from another, for one.
bool numbersAreExact(const Tensor& tensor) {
  return isComputable(tensor.dtype()) && withExactType(tensor.dtype(), [&]<class T>(T) {
           std::vector<T> values = tensor.values<T>();
           for (T& value : values) {
             if (std::isnan(value))
               value = std::copysign(std::numeric_limits<T>::quiet_NaN(), value);
           }
           return Tensor::of(tensor.dtype(), tensor.shape(), values) == tensor;
         });
}

std::string shortestText(const Tensor& tensor) {
  if (tensor.size() > kMaxShownElements && tensor.size() <= kMaxGenerated &&
      repeatsOneElement(tensor)) {
    const Tensor one = Tensor::borrow(tensor.dtype(), {},
                                      tensor.bytes().first(byteWidth(tensor.dtype())), nullptr);
    if (numbersAreExact(one)) return elementListText(one);
  }
  if (tensor.size() <= kMaxListed && numbersAreExact(tensor)) return elementListText(tensor);
  return hexText(tensor.bytes());
}

}  // namespace

void refuseElided(const Lexer& lexer) {
  if (!lexer.at(kElided)) return;
  lexer.failAt(lexer.peek(),
               "this is a dump, which leaves out large data; "
               "`-o FILE.rx` or `-o -` writes the complete graph");
}

bool isFloatToken(const Token& token) {
  return token.kind == TokenKind::Float || token.text == "inf" || token.text == "nan";
}

template <class T>
T parseNumber(Lexer& lexer) {
  constexpr bool kIsFloat = std::is_floating_point_v<T>;
  const Token start = lexer.peek();
  std::string text = lexer.accept("-") ? "-" : "";
  if (!lexer.at(TokenKind::Integer) && !(kIsFloat && isFloatToken(lexer.peek()))) {
    lexer.failExpecting(kIsFloat ? "a number" : "an integer");
  }
  text += lexer.take().text;
  std::optional<T> value;
  if constexpr (kIsFloat) {
    value = leadingNumber<T>(text).value;
  } else if (T read{};
             std::from_chars(text.data(), text.data() + text.size(), read).ec == std::errc()) {
    value = read;
  }
  if (!value) lexer.failAt(start, fmt::format("{:.40} is out of range", text));
  return *value;
}

template double parseNumber(Lexer&);
template int64_t parseNumber(Lexer&);

std::string floatText(double value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

Tensor parseElements(Lexer& lexer, DType dtype, const Ints& shape) {
  refuseElided(lexer);
  if (lexer.accept("hex")) return parseHex(lexer, dtype, shape);
  if (!isComputable(dtype))
    lexer.failExpecting(fmt::format("'hex' for elements of type {}", dtype));
  const bool listed = lexer.at("[");
  lexer.blame(lexer.peek(), [&] {
    const int64_t count = elementCount(shape);
    check(listed || count <= kMaxGenerated,
          "expected at most {} repeated or seeded elements, found {}", kMaxGenerated, count);
  });
  if (lexer.accept("seeded")) return parseSeeded(lexer, dtype, shape);
  return withExactType(dtype, [&]<class T>(T) {
    ElementParser<T> parser(lexer, dtype, shape);
    return listed ? parser.parseListed() : parser.parseRepeated();
  });
}

std::string elementListText(const Tensor& tensor) {
  if (tensor.size() == 0) return "[]";
  Ints blockSizes = rowMajorStrides(tensor.shape());
  blockSizes.insert(blockSizes.begin(), tensor.size());
  blockSizes.pop_back();
  const auto brackets = [&](int64_t position, char bracket) {
    const auto count =
        std::ranges::count_if(blockSizes, [&](int64_t size) { return position % size == 0; });
    return std::string(count, bracket);
  };
  return withExactType(tensor.dtype(), [&]<class T>(T) {
    std::string text;
    int64_t position = 0;
    for (const T value : tensor.values<T>()) {
      text += (position > 0 ? ", " : "") + brackets(position, '[');
      text += tensor.dtype() == DType::Bool ? fmt::to_string(value != 0) : fmt::to_string(value);
      text += brackets(++position, ']');
    }
    return text;
  });
}

std::string elementsText(const Tensor& tensor) {
  std::string text;
  tensor.readOnce([&](std::span<const std::byte> bytes) {
    text = shortestText(Tensor::borrow(tensor.dtype(), tensor.shape(), bytes, nullptr));
  });
  return text;
}

bool repeatsOneElement(const Tensor& tensor) {
  const std::span<const std::byte> bytes = tensor.bytes();
  return bytes.empty() ||
         std::equal(bytes.begin() + byteWidth(tensor.dtype()), bytes.end(), bytes.begin());
}

}  // namespace reaxis::text
