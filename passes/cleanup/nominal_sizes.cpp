#include "passes/cleanup/nominal_sizes.h"

#include <algorithm>
#include <memory>

#include "reaxis/error.h"

namespace reaxis {

NominalSizes::NominalSizes(const Graph& graph, SymbolSizes assumed) : sizes_(std::move(assumed)) {
  constexpr int64_t kImageSide = 224;
  for (ValueId input : graph.body().arguments) {
    const Dims& shape = graph[input].type.shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const std::string* symbol = shape[axis].symbolName();
      if (symbol == nullptr) continue;
      const int64_t size = axis == 0 && shape.size() > 1 ? 1 : kImageSide;
      sizes_.emplace(*symbol, std::min(size, shape[axis].upperBound().value_or(size)));
    }
  }
}

double NominalSizes::of(const Dim& dim) const {
  constexpr int64_t kRunTimeExtent = 32;
  if (dim.isStatic()) return static_cast<double>(dim.value());
  try {
    const Dim size = dim.substitute([&](const std::string& symbol) -> std::optional<Dim> {
      const auto found = sizes_.find(symbol);
      return found == sizes_.end() ? kRunTimeExtent : found->second;
    });
    return static_cast<double>(std::max<int64_t>(size.value(), 1));
  } catch (const Error&) {
    // Made-up sizes can overflow or divide by zero where real ones do not.
    return kRunTimeExtent;
  }
}

std::function<double(const Dim&)> NominalSizes::asFunction() const {
  return [sizes = std::make_shared<NominalSizes>(*this)](const Dim& dim) { return sizes->of(dim); };
}

double NominalSizes::bytes(const Type& type) const {
  double size = bitWidth(type.dtype) / 8.0;
  for (const Dim& extent : type.shape) size *= of(extent);
  return size;
}

}  // namespace reaxis
