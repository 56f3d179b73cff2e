// Keeps track of which new values hold each buffer, and makes those that are still missing.
#pragma once

#include <boost/container/small_vector.hpp>
#include <map>
#include <vector>

#include "core/ir/journal.h"
#include "passes/layout/plan.h"
#include "reaxis/builder.h"

namespace reaxis::layout {

class Holdings {
 public:
  Holdings(Graph& graph, Context& context, const Plan& plan);

  /// Values are visible while their region is open.
  void setOpen(RegionId region, bool open) { open_[indexOf(region)] = open; }

  /// `holder` is what its writer makes of `root`: the same value if nothing has changed.
  void noteWritten(ValueId root, LayoutId layout, ValueId holder);

  /// Whether a transpose or reshape of the old graph can stay where it is. If so it is noted.
  bool keepView(const Node& node, RegionId region);

  /// A value that holds the buffer behind `use` in `layout`, with the given shape.
  ValueId read(const Use& use, LayoutId layout, const Dims& shape);
  ValueId readAsItWas(const Use& use);

  /// The shape that `value` was written with, if it can be read in `layout` with no reshape
  /// between.
  const Dims* writtenShape(ValueId value, LayoutId layout) const;

 private:
  struct Holder {
    LayoutId layout;
    ValueId value;
    RegionId region;
  };
  using Holders = boost::container::small_vector<Holder, 1>;

  /// Where a conversion goes: around all its readers, and outside loops as far as it can.
  struct Conversion {
    LayoutId layout;
    RegionId region;
  };

  RegionId* plannedRegion(ValueId root, LayoutId layout);
  void planConversions(const Plan& plan);
  void noteMove(ValueId root, LayoutId layout, ValueId holder);
  const Holder* find(ValueId root, LayoutId layout, const Dims* shape);
  ValueId findOrMake(ValueId root, LayoutId layout, const Dims& shape, RegionId region);
  ValueId convert(ValueId root, LayoutId layout, const Dims& shape);
  void inheritNames(ValueId view, ValueId holder);

  Graph& graph_;
  Context& context_;
  const Buffers& buffers_;
  /// By root; the first is the one written.
  std::vector<Holders> holders_;
  /// Old values that are still in the graph.
  std::vector<bool> kept_;
  /// Old views whose names a new node has taken.
  std::vector<bool> inherited_;
  std::vector<bool> open_;
  std::map<LayoutId, std::shared_ptr<const Journal::Order>> orders_;
  /// By root.
  std::vector<boost::container::small_vector<Conversion, 1>> conversions_;
};

}  // namespace reaxis::layout
