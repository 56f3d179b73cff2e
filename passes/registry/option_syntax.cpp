#include "passes/registry/option_syntax.h"

#include <charconv>

#include "core/support/check.h"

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

}  // namespace reaxis
