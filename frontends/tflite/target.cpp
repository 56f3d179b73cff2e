// What TFLite's kernels can run, as the table of mappings states it.
#include "core/layout/named_layout.h"
#include "frontends/tflite/export/mapping.h"
#include "frontends/tflite/export/spatial.h"
#include "frontends/tflite/tflite.h"

namespace reaxis {
namespace {

class TfliteTarget : public Target {
 public:
  int maxRank(const Op& op) const override {
    const tflite::Mapping* mapping = tflite::findMapping(op);
    return mapping != nullptr ? mapping->maxRank : Target::maxRank(op);
  }

  int maxTransposeRank() const override { return tflite::kMaxTransposeRank; }

  OpLayouts layoutsFor(const Op& op, const OpLayouts& wanted) const override {
    check(NamedLayout(wanted.data, "NC").withSpatialRank(2).name() == "NHWC",
          "TFLite runs {} only in NHWC, not in {}", op.def->name, wanted.data);
    const std::string kernel = tflite::kernelLayoutOf(op);
    check(wanted.kernel.empty() || wanted.kernel == kernel,
          "TFLite keeps the kernel of this {} as {}, not as {}", op.def->name, kernel,
          wanted.kernel);
    return {wanted.data, kernel};
  }

  std::optional<double> penalty(const Op& proposed, const Op& /*current*/,
                                const std::string& /*dataLayout*/) const override {
    const tflite::Mapping* mapping = tflite::findMapping(proposed);
    return mapping != nullptr && mapping->penalty ? mapping->penalty(proposed) : 0;
  }
};

}  // namespace

std::shared_ptr<const Target> tfliteTarget() { return std::make_shared<TfliteTarget>(); }

}  // namespace reaxis
