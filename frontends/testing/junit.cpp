#include "frontends/testing/junit.h"

#include <fmt/format.h>

#include <array>

#include "core/support/quoting.h"

namespace reaxis {
namespace {

/// For the text of an element or of an attribute.
std::string xmlText(std::string_view text) {
  // The last two are the only printable characters that XML cannot hold.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kEscapes = {
      {{"&", "&amp;"},
       {"<", "&lt;"},
       {">", "&gt;"},
       {"\"", "&quot;"},
       {"\xef\xbf\xbe", " "},
       {"\xef\xbf\xbf", " "}}};
  std::string xml = printable(text);
  for (const auto& [from, to] : kEscapes) {
    for (size_t at = 0; (at = xml.find(from, at)) != std::string::npos; at += to.size())
      xml.replace(at, from.size(), to);
  }
  return xml;
}

std::string testCaseXml(const TestRecord& test) {
  const std::string start = fmt::format(
      R"(    <testcase classname="{}" name="{}" file="{}" time="{:.3f}")",
      xmlText(test.file.has_parent_path() ? test.file.parent_path().string() : "."),
      xmlText(test.file.filename().string()), xmlText(test.file.string()), test.seconds);
  if (test.failure.empty()) return start + "/>\n";
  return fmt::format("{}>\n      <failure message=\"{}\">{}</failure>\n    </testcase>\n", start,
                     xmlText(test.failure.substr(0, test.failure.find('\n'))),
                     xmlText(test.failure));
}

}  // namespace

std::string junitXml(const std::vector<TestRecord>& tests) {
  std::string cases;
  int failures = 0;
  double seconds = 0;
  for (const TestRecord& test : tests) {
    cases += testCaseXml(test);
    failures += test.failure.empty() ? 0 : 1;
    seconds += test.seconds;
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="reaxis" tests="{}" failures="{}" errors="0" time="{:.3f}">
{}  </testsuite>
</testsuites>
)",
                     tests.size(), failures, seconds, cases);
}

}  // namespace reaxis
