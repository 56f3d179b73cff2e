#include "core/support/nearest.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/support/check.h"
#include "core/support/permutation.h"

namespace reaxis {
namespace {

size_t editDistance(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replacing = diagonal + (lower(letter) == lower(b[i - 1]) ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replacing, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

const std::string& nearestName(std::string_view typed, const std::vector<std::string>& names) {
  return *std::ranges::min_element(
      names, {}, [&](const std::string& name) { return editDistance(typed, name); });
}

std::vector<std::string> nearestNames(std::string_view typed, const std::vector<std::string>& names,
                                      size_t count) {
  std::vector<std::tuple<bool, size_t, std::string>> ranked;
  for (const std::string& name : names)
    ranked.emplace_back(name.find(typed) == std::string::npos, editDistance(typed, name), name);
  std::ranges::sort(ranked);
  std::vector<std::string> nearest;
  for (size_t i = 0; i < std::min(count, ranked.size()); ++i)
    nearest.push_back(std::get<std::string>(ranked[i]));
  return nearest;
}

void checkKnown(std::string_view what, const std::string& typed,
                const std::vector<std::string>& names) {
  if (contains(names, typed)) return;
  fail("unknown {} '{}'; did you mean '{}'?", what, typed, nearestName(typed, names));
}

}  // namespace reaxis
