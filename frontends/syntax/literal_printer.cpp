#include "frontends/syntax/literal_printer.h"

#include "core/support/check.h"
#include "core/support/quoting.h"
#include "frontends/syntax/tensor_data.h"

namespace reaxis::text {
namespace {

template <class Range, class Show>
std::string bracketed(const Range& range, Show&& show) {
  Strings texts;
  for (const auto& entry : range) texts.push_back(show(entry));
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

/// A list names its kind where its entries do not show it.
std::string listText(const Dims& dims) {
  const std::string text = toString(dims);
  bool misleads = text.starts_with("[\"");
  for (const Dim& dim : dims) {
    dim.forEachSymbol([&](const std::string& name) {
      misleads |= isFloatToken({TokenKind::Word, name});
    });
  }
  return misleads ? "dims" + text : text;
}

std::string listText(const Floats& floats) {
  return floats.empty() ? "floats[]" : bracketed(floats, floatText);
}

std::string listText(const Strings& strings) {
  return strings.empty() ? "strings[]" : bracketed(strings, quotedString);
}

}  // namespace

std::string literalText(const Attribute& attribute) {
  return std::visit(
      []<class T>(const T& value) -> std::string {
        if constexpr (std::is_same_v<T, double>) {
          return floatText(value);
        } else if constexpr (std::is_same_v<T, std::string>) {
          return quotedString(value);
        } else if constexpr (std::is_same_v<T, Tensor>) {
          return toString(value.type()) + ' ' + elementsText(value);
        } else if constexpr (std::is_scalar_v<T>) {
          return fmt::format("{}", value);
        } else {
          return listText(value);
        }
      },
      attribute.variant());
}

std::string literalText(const Attributes& attributes) {
  Strings entries;
  for (const auto& [name, value] : attributes)
    entries.push_back(fmt::format("{} = {}", quotedIfNeeded(name), literalText(value)));
  return fmt::format("{{{}}}", fmt::join(entries, ", "));
}

}  // namespace reaxis::text
