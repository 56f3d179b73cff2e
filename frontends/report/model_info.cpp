#include "frontends/report/model_info.h"

#include <algorithm>

#include "core/support/check.h"
#include "frontends/report/wording.h"
#include "passes/layout/movement.h"

namespace reaxis::report {
namespace {

std::string portLine(const PortInfo& port, bool isInput) {
  std::string line = fmt::format("  {}: {}", port.name, port.type);
  if (!port.layout.empty()) line += ", " + port.layout;
  if (port.coding && port.coding->dtype == port.type.dtype) {
    line += fmt::format(", scale {}, zero point {}", port.coding->scale, port.coding->zeroPoint);
  } else if (port.coding) {
    line += fmt::format(", {} {}", isInput ? "quantized to" : "dequantized from",
                        toString(*port.coding));
  }
  return port.hasDefault ? line + ", with a default value" : line;
}

/// The start of a text, on one line.
std::string excerptOf(const std::string& bytes) {
  constexpr size_t kLongest = 80;
  const std::string size = bytesText(std::ssize(bytes));
  if (!isText(bytes)) return fmt::format("({} of data)", size);
  size_t end = std::min(bytes.size(), kLongest);
  while (end < bytes.size() && !isText(bytes.substr(0, end))) ++end;
  std::string start = printable(bytes.substr(0, end));
  std::ranges::replace(start, '\n', ' ');
  return end == bytes.size() ? start : fmt::format("{}... ({})", start, size);
}

}  // namespace

std::string infoText(const ModelInfo& info) {
  Strings lines = {"format: " + info.format, "inputs:"};
  for (const PortInfo& port : info.inputs) lines.push_back(portLine(port, true));
  lines.emplace_back("outputs:");
  for (const PortInfo& port : info.outputs) lines.push_back(portLine(port, false));

  std::vector<std::pair<int64_t, std::string>> counts;
  int64_t total = 0;
  for (const auto& [kind, count] : info.inventory.operators) {
    counts.emplace_back(count, kind);
    total += count;
  }
  std::ranges::stable_sort(counts, std::greater(), &decltype(counts)::value_type::first);
  lines.push_back(fmt::format("operators: {}", total));
  for (const auto& [count, kind] : counts) lines.push_back(fmt::format("{:6} {}", count, kind));
  lines.push_back("weights: " + bytesText(info.inventory.weightBytes));

  if (!info.metadata.description.empty())
    lines.push_back("description: " + excerptOf(info.metadata.description));
  lines.emplace_back(info.metadata.entries.empty() ? "metadata: none" : "metadata:");
  for (const auto& [name, bytes] : info.metadata.entries)
    lines.push_back(fmt::format("  {}: {}", name, excerptOf(bytes)));
  std::string text;
  for (const std::string& line : lines) text += legible(line) + '\n';
  return text;
}

}  // namespace reaxis::report
