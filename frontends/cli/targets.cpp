// reaxis targets: the built-in profiles.
#include "core/support/check.h"
#include "core/support/source_text.h"
#include "frontends/cli/commands.h"
#include "frontends/common/option_error.h"
#include "passes/profile/profile_files.h"

namespace reaxis::cli {

void targetsCommand(const TargetsFlags& flags) {
  if (flags.schema) return fmt::print("{}", profile::schemaText());
  if (!flags.name.empty()) {
    return fmt::print(
        "{}", blameOption({"NAME"}, [&] { return profile::builtInText(lowerCase(flags.name)); }));
  }
  for (const std::string& name : profile::builtInProfileNames())
    fmt::print("{:20}{}\n", name, profile::loadProfile(name)->summary);
}

}  // namespace reaxis::cli
