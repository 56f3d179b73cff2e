// The results of tests as JUnit XML, which CI systems read.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace reaxis {

struct TestRecord {
  std::filesystem::path file;
  /// Empty for a test that passed. Its first line is a summary.
  std::string failure;
  double seconds = 0;
};

std::string junitXml(const std::vector<TestRecord>& tests);

}  // namespace reaxis
