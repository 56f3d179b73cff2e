#include "frontends/report/form_wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "frontends/report/wording.h"

namespace reaxis::report {
namespace {

double savedBy(const std::vector<ChosenForm>& forms) {
  double saved = 0;
  for (const ChosenForm& form : forms) saved += form.savedNanoseconds.value_or(0);
  return saved;
}

/// Empty for a target whose prices are not measured.
std::string gainText(const std::vector<ChosenForm>& forms) {
  return savedBy(forms) > 0 ? ", which saves about " + timeText(savedBy(forms)) : "";
}

}  // namespace

std::string timeText(double nanoseconds) {
  if (nanoseconds < 999.5e3) return fmt::format("{:.3g} us", nanoseconds / 1e3);
  if (nanoseconds < 999.5e6) return fmt::format("{:.3g} ms", nanoseconds / 1e6);
  return fmt::format("{:.1f} s", nanoseconds / 1e9);
}

std::string formsText(const std::vector<ChosenForm>& forms) {
  return fmt::format("{} op{} computed in another way{}", forms.size(),
                     forms.size() == 1 ? " is" : "s are", gainText(forms));
}

std::vector<std::string> formLines(const std::vector<ChosenForm>& forms) {
  std::map<std::pair<std::string, std::string>, std::vector<ChosenForm>> byKind;
  for (const ChosenForm& form : forms) byKind[{form.form, form.op}].push_back(form);
  std::vector<std::vector<ChosenForm>> groups;
  groups.reserve(byKind.size());
  for (auto& entry : byKind) groups.push_back(std::move(entry.second));
  std::ranges::stable_sort(groups, std::greater(), savedBy);
  std::vector<std::string> lines;
  for (const std::vector<ChosenForm>& group : groups) {
    const ChosenForm& first = group[0];
    const std::string name = first.name.empty() ? "" : " `" + first.name + '`';
    const std::string others =
        group.size() > 1 ? fmt::format(" and {} more", group.size() - 1) : "";
    lines.push_back(
        legible(fmt::format("{}{}{}: {}{}", first.op, name, others, first.form, gainText(group))));
  }
  return lines;
}

}  // namespace reaxis::report
