// Layouts by number, so that comparing and composing them again costs a lookup.
#pragma once

#include <deque>
#include <optional>
#include <unordered_map>

#include "core/layout/layout.h"

namespace reaxis::layout {

using LayoutId = int;
constexpr LayoutId kRowMajor = 0;

class LayoutTable {
 public:
  LayoutId intern(const Layout& layout);
  const Layout& operator[](LayoutId id) const { return layouts_[id]; }

  /// See Layout::then.
  std::optional<LayoutId> then(LayoutId first, LayoutId next);
  /// The `next` for which `then(from, next)` is `to`.
  std::optional<LayoutId> between(LayoutId from, LayoutId to);

 private:
  struct Hash {
    size_t operator()(const Layout& layout) const { return layout.hash(); }
  };
  using Memo = std::unordered_map<uint64_t, std::optional<LayoutId>>;

  std::optional<LayoutId> compose(Memo& memo, LayoutId first, LayoutId next, bool invertFirst);

  std::deque<Layout> layouts_{1};
  std::unordered_map<Layout, LayoutId, Hash> ids_;
  Memo then_, between_;
};

}  // namespace reaxis::layout
