// An imaginary accelerator as a Target, and the `reaxis` command with a pass that converts for it:
//
//     custom_target opt examples/segmenter.rx --passes=convert-for-npu --print-ir-before-all
#include "reaxis/convert_layout.h"
#include "reaxis/driver.h"

using namespace reaxis;

namespace {

class Npu : public Target {
 public:
  // Layouts: data is channels last whatever is asked for, and kernels are HWIO.
  OpLayouts layoutsFor(const Op& op, const OpLayouts& /*wanted*/) const override {
    return {"NHWC", op.is("conv") ? "HWIO" : ""};
  }

  // Limits: it addresses four axes.
  int maxRank(const Op& /*op*/) const override { return 4; }
  int maxTransposeRank() const override { return 4; }

  // Costs: it has a softmax only along the last axis, and padding that axis copies the data twice.
  std::optional<double> penalty(const Op& proposed, const Op& /*current*/,
                                const std::string& /*dataLayout*/) const override {
    if (proposed.is("softmax") && proposed.ints("axes") != Ints{proposed.rank(0) - 1})
      return std::nullopt;
    if (proposed.is("pad") && proposed.rank(0) > 0) {
      if (proposed.dims("low").back() != 0 || proposed.dims("high").back() != 0) return 2;
    }
    return 0;
  }
};

Pass convertForNpu(const PassOptions& /*options*/) {
  return {"convert-for-npu", convertLayout({.target = std::make_shared<Npu>()}).run};
}

}  // namespace

int main(int argc, char** argv) {
  registerPass({.name = "convert-for-npu",
                .summary = "Choose layouts for the accelerator",
                .create = convertForNpu});
  return runDriver(argc, argv);
}
