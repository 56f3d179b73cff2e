#include "frontends/report/page.h"

#include "frontends/common/files.h"

namespace reaxis::report {

void writePage(const PageContents& contents, const std::filesystem::path& path) {
  constexpr std::string_view kPage =
#include "report_page.inc"
      ;
  constexpr std::string_view kSlot = "{{contents}}";
  writeFile(path, std::string(kPage).replace(kPage.find(kSlot), kSlot.size(), pageJson(contents)));
}

}  // namespace reaxis::report
