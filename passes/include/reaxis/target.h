#pragma once

#include <functional>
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

  /// The data layouts that a spatial op may take when the user asks for "auto". With none, it
  /// keeps the one that it has.
  virtual std::vector<std::string> layoutsOffered(const Op& /*op*/) const { return {}; }

  /// Whether channels are padded to whole blocks even without LayoutOptions::padChannels.
  virtual bool padsChannels() const { return false; }

  /// The bytes that running `proposed` moves beyond its own work, as a multiple of the size of its
  /// first result; nothing if the target cannot run it. `proposed` is `current` in another layout,
  /// or `current` itself. `dataLayout` is what the user asked for, such as "NHWC". It is also
  /// asked about each transpose that a conversion would take, which it can price but not forbid.
  virtual std::optional<double> penalty(const Op& /*proposed*/, const Op& /*current*/,
                                        const std::string& /*dataLayout*/) const {
    return 0;
  }

  /// One way to run an op.
  struct Proposal {
    /// As for penalty().
    const Op &op, &current;
    std::string dataLayout;
    /// The size to plan with for any extent.
    std::function<double(const Dim&)> sizeOf;
    /// For each operand and then each result of `op`: "NCHW" or "NHWC" where it is an image in that
    /// layout, or else "". Only convert-layout fills it in, not for transposes, and only if
    /// pricesLayouts() says so.
    std::vector<std::string> layouts;

    double bytesOf(const Type& type) const;
  };

  struct Price {
    double time = 0;
    /// Set where limitsOn() would name a limit. The op then costs what its decomposition does.
    bool mayBeReplaced = false;
  };

  /// The time that a proposal takes, in any one unit; nothing if the target cannot run it. By
  /// default the unit is a byte, a transpose takes its size, and each op takes its penalty().
  virtual std::optional<Price> price(const Proposal& proposal) const;
  /// Whether price() reads Proposal::layouts, which take a while to find.
  virtual bool pricesLayouts() const { return false; }
  /// Whether price() is the whole time of an op, in nanoseconds, and not only what its layout adds.
  /// Only then can two ways to compute it be compared, so only then do ops take other forms.
  virtual bool pricesWork() const { return false; }
  /// Whether those prices rest on measurements. Otherwise reports do not give them as times.
  virtual bool isTimed() const { return pricesWork(); }
  /// The time that a plain transpose takes for each byte of its result.
  virtual double timePerByte() const { return 1; }

  /// Something about a node that keeps the target from running it as it stands.
  struct Limit {
    /// What is at fault: "op", "type", "rank", or an attribute or operand of the op. It selects the
    /// decompositions that may help.
    std::string on;
    /// For the user. Empty where the target can run the node, but would rather not.
    std::string reason;
    /// Whether the node can still be written, and then runs elsewhere. It is only replaced by parts
    /// that the target runs, and that cost no more.
    bool fallsBack = false;
  };

  /// The limits that a node breaks. The legalize pass replaces such a node where it can, and the
  /// check pass reports those that are left. By default these are the two limits on ranks.
  virtual std::vector<Limit> limitsOn(const Graph& graph, const Node& node) const;
};

}  // namespace reaxis
