// Running one expected-IR test. case_file.h describes its text.
#pragma once

#include <string>

namespace reaxis {

struct IrCaseResult {
  /// A wrong value, an unexpected error and so on: what blessing cannot mend. Empty if none.
  std::string fault;
  /// How the IR differs from the expected one. Empty if it does not.
  std::string diff;
  /// The test's text with the IR that the passes really give. Empty after a fault.
  std::string blessed;
};

IrCaseResult runIrCase(const std::string& text, const std::string& name);

}  // namespace reaxis
