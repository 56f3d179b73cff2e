// Standard ONNX has only channels-first spatial ops. One in another layout is a call of a
// model-local function, whose body is the standard op between transposes.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/layout/named_layout.h"
#include "frontends/onnx/model.h"
#include "frontends/onnx/node_export.h"

namespace reaxis::onnx {

/// Where all of a model's functions are channels last, with OHWI kernels.
constexpr std::string_view kChannelsLastDomain = "reaxis.nhwc";
/// Where they are not.
constexpr std::string_view kOtherLayoutsDomain = "reaxis.layout";
/// The version under which a model imports either.
constexpr int64_t kLayoutDomainVersion = 1;
/// ONNX Runtime's own domain, in which the first operand and the first result are channels last.
constexpr std::string_view kRuntimeDomain = "com.ms.internal.nhwc";

/// The kind of the function that reshapes around an InstanceNormalization.
constexpr std::string_view kGroupNorm = "GroupNorm";

inline bool isLayoutDomain(std::string_view domain) {
  return domain == kChannelsLastDomain || domain == kOtherLayoutsDomain;
}

/// All that such a function depends on.
struct LayoutFunction {
  std::string kind;
  PortLayouts layouts;
  size_t inputs = 0, results = 0;
  /// The AttributeProto.AttributeType of each attribute that some call sets.
  std::map<std::string, int> attributes;

  /// Reads a layout's name, whose letters tell data from a kernel.
  NamedLayout layout(const std::string& name) const;
  /// Whether it belongs in kChannelsLastDomain.
  bool isChannelsLast() const;
  /// Such as "Conv2d". Functions that differ only in their layouts may have the same.
  std::string suggestedName() const;

  Function define(std::string name, std::string_view domain, int opset) const;
  /// Nothing unless the body is exactly what define() gives.
  static std::optional<LayoutFunction> recognize(const Function& function);
};

/// The same steps as views in the IR. Constants are permuted ahead of time.
ValueId toChannelsFirst(Builder& builder, ValueId value, const NamedLayout& layout);
ValueId fromChannelsFirst(Builder& builder, ValueId value, const NamedLayout& layout);

}  // namespace reaxis::onnx
