#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reaxis/graph.h"

namespace reaxis {

/// The layouts of one spatial op. Names are written for two spatial axes and adapt to the op's
/// rank, so "NHWC" also means NWC and NDHWC.
struct OpLayouts {
  std::string data;
  /// Empty for the one that goes with `data`.
  std::string kernel;
};

/// What a runtime or file format can run, and at what price. The base class can run everything.
class Target {
 public:
  virtual ~Target() = default;

  /// The highest rank that an op other than a transpose may be given.
  virtual int maxRank(const Op& /*op*/) const { return 8; }
  /// The highest rank of one transpose; a conversion beyond it takes several.
  virtual int maxTransposeRank() const { return 8; }

  /// The layouts that a spatial op gets when the user asks for `wanted`. The answer's kernel may
  /// be empty: that is channels first for channels-first data, OHWI for channels-last data, and
  /// blocked like the data for blocked data. Throws Error if the target cannot do what is asked.
  virtual OpLayouts layoutsFor(const Op& /*op*/, const OpLayouts& wanted) const { return wanted; }

  /// The bytes that running `proposed` moves beyond its own work, as a multiple of the size of its
  /// first result; nothing if the target cannot run it. `proposed` is `current` in another layout,
  /// or `current` itself. `dataLayout` is what the user asked for, such as "NHWC". It is also
  /// asked about each transpose that a conversion would take, which it can price but not forbid.
  virtual std::optional<double> penalty(const Op& /*proposed*/, const Op& /*current*/,
                                        const std::string& /*dataLayout*/) const {
    return 0;
  }

  /// Something about a node that keeps the target from running it as it stands.
  struct Limit {
    /// What is at fault: "op", "type", "rank", or an attribute or operand of the op. It selects the
    /// decompositions that may help.
    std::string on;
    /// For the user. Empty where the target can run the node, but would rather not.
    std::string reason;
  };

  /// The limits that a node breaks. The legalize pass replaces such a node where it can, and the
  /// check pass reports those that are left. By default these are the two limits on ranks.
  virtual std::vector<Limit> limitsOn(const Graph& graph, const Node& node) const;
};

}  // namespace reaxis
