// The forms that an op may take, each tried on a scratch graph to find its layouts and its price.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "passes/layout/buffers.h"
#include "passes/layout/menu.h"
#include "reaxis/builder.h"

namespace reaxis::layout {

class FormMenu {
 public:
  FormMenu(Context& context, Op op);

  /// What the forms give when `port` is asked for in `layout`. An option's penalty is what it takes
  /// beyond the op as it stands, and so may be negative.
  const Options& with(int port, LayoutId layout);

 private:
  std::optional<Option> tryForm(const FormChoice& choice);
  /// In bytes, as Context::priceOf; nothing unless the target runs all of the scratch graph as that
  /// is laid out.
  std::optional<double> timeOfParts(Builder& builder, const Buffers& buffers);

  Context& context_;
  Op op_;
  Graph scratch_;
  ValueIds operands_;
  /// The constants among them are the first nodes of the scratch graph.
  size_t operandNodes_ = 0;
  std::optional<double> ownPrice_;
  std::deque<Option> options_;
  std::map<std::pair<int, LayoutId>, Options> byPortLayout_;
};

/// Builds the form on `operands`; nothing if it declines.
std::optional<ValueIds> buildForm(const FormChoice& choice, Builder& builder, const Op& op,
                                  const ValueIds& operands, const LayoutTable& table);

}  // namespace reaxis::layout
