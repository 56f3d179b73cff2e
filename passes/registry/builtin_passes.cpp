#include "passes/registry/builtin_passes.h"

#include "passes/registry/option_syntax.h"

namespace reaxis {
namespace {

PassInfo withoutOptions(const Pass& pass, std::string summary) {
  return {pass.name, std::move(summary), {}, [pass](const PassOptions&) { return pass; }};
}

Pass createConvertLayout(const PassOptions& given) {
  LayoutOptions options;
  for (const auto& [key, value] : given) {
    if (key == "to") options.to = value;
    if (key == "layout") options.perOp.insert(parseOpLayouts(value));
    if (key == "input-layout") options.inputs.push_back(parsePortLayout(value));
    if (key == "output-layout") options.outputs.push_back(parsePortLayout(value));
    if (key == "assume") options.assumedSizes.insert(parseSymbolSize(value));
  }
  return convertLayout(std::move(options));
}

Pass createInferShapes(const PassOptions& given) {
  SymbolSizes sizes;
  for (const auto& [key, value] : given) sizes.insert(parseSymbolSize(value));
  return inferShapes(std::move(sizes));
}

}  // namespace

std::vector<PassInfo> builtinPasses() {
  return {
      {"convert-layout",
       "Choose layouts for the whole graph at once",
       {{"to", "LAYOUT of spatial ops (default NHWC)"},
        {"layout", "OP=DATA[,KERNEL] for one kind of op"},
        {"input-layout", "[NAME=]LAYOUT or auto for inputs"},
        {"output-layout", "[NAME=]LAYOUT or auto for outputs"},
        {"assume", "NAME=SIZE of a symbol to optimize for"}},
       createConvertLayout},
      withoutOptions(eliminateDeadCode(), "Remove unread nodes and common subexpressions"),
      withoutOptions(foldConstants(), "Compute what does not depend on the inputs"),
      {"infer-shapes",
       "Infer all types again",
       {{"dim", "NAME=SIZE to fix a symbol"}},
       createInferShapes},
      withoutOptions(narrow(), "Compute only the part of each value that is read"),
      withoutOptions(simplify(), "Remove ops that do nothing, and merge neighbours"),
  };
}

}  // namespace reaxis
