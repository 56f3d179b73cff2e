#include "passes/registry/option_syntax.h"

#include <charconv>
#include <cmath>

#include "core/support/check.h"
#include "core/support/source_text.h"

namespace reaxis {
namespace {

// At the last '=', since names in models may hold any character.
std::pair<std::string, std::string> splitAssignment(std::string_view text) {
  const size_t equals = text.rfind('=');
  if (equals == std::string_view::npos) return {"", std::string(text)};
  return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

}  // namespace

std::pair<std::string, int64_t> parseSymbolSize(std::string_view text) {
  const auto [name, digits] = splitAssignment(text);
  int64_t size = -1;
  const char* end = digits.data() + digits.size();
  const bool whole = std::from_chars(digits.data(), end, size).ptr == end;
  check(!name.empty() && whole && size >= 0, "expected NAME=SIZE, found '{}'", text);
  return {name, size};
}

std::pair<std::string, OpLayouts> parseOpLayouts(std::string_view text) {
  const auto [op, layouts] = splitAssignment(text);
  check(!op.empty() && !layouts.empty(), "expected OP=DATA[,KERNEL], found '{}'", text);
  const size_t comma = layouts.find(',');
  return {op,
          {layouts.substr(0, comma), comma == std::string::npos ? "" : layouts.substr(comma + 1)}};
}

PortLayout parsePortLayout(std::string_view text) {
  auto [name, layout] = splitAssignment(text);
  return {std::move(name), std::move(layout)};
}

std::pair<std::string, Ints> parseInputShape(std::string_view text) {
  const auto require = [&](bool holds) {
    check(holds, "expected NAME=SHAPE, such as image=1x3x224x224, found '{}'", text);
  };
  const size_t equals = text.rfind('=');
  require(equals != std::string::npos);
  Ints shape;
  const char* end = text.data() + text.size();
  for (const char* separator = text.data() + equals; separator != end;) {
    int64_t& extent = shape.emplace_back(-1);
    separator = std::from_chars(separator + 1, end, extent).ptr;
    require(extent >= 0 && (separator == end || *separator == 'x' || *separator == ','));
  }
  return {std::string(text.substr(0, equals)), shape};
}

std::pair<std::string, DType> parsePortType(std::string_view text) {
  const auto [name, typed] = splitAssignment(text);
  std::string type = lowerCase(typed);
  for (const auto& [word, letters] : {std::pair<std::string_view, const char*>{"uint", "u"},
                                      {"int", "i"},
                                      {"float", "f"},
                                      {"fp", "f"},
                                      {"bfloat", "bf"}}) {
    if (type.starts_with(word)) type.replace(0, word.size(), letters);
  }
  const std::optional<DType> dtype = parseDType(type);
  check(dtype && isComputable(*dtype) && bitWidth(*dtype) >= 8,
        "expected [NAME=]TYPE with a type such as u8, i8, i32, f16 or f32, found '{}'", text);
  return {name, *dtype};
}

std::pair<std::string, Floats> parseNumbers(std::string_view text) {
  const auto [name, list] = splitAssignment(text);
  const auto require = [&](bool holds) {
    check(holds, "expected [NAME=]A,B,C with one or more numbers, found '{}'", text);
  };
  Floats numbers;
  for (size_t start = 0, comma = 0; comma != std::string::npos; start = comma + 1) {
    comma = list.find(',', start);
    const std::string entry = list.substr(start, comma - start);
    const size_t first = entry.find_first_not_of(" [(");
    const size_t last = entry.find_last_not_of(" ])");
    require(first != std::string::npos && last != std::string::npos && first <= last);
    const char* end = entry.data() + last + 1;
    double& number = numbers.emplace_back(NAN);
    require(std::from_chars(entry.data() + first, end, number).ptr == end && std::isfinite(number));
  }
  return {name, numbers};
}

std::pair<std::string, std::string> parseRename(std::string_view text) {
  auto names = splitAssignment(text);
  check(!names.first.empty() && !names.second.empty(), "expected OLD=NEW, found '{}'", text);
  return names;
}

}  // namespace reaxis
