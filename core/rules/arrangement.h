// Puts an op into another layout, knowing only its axis rule and the kinds of its attributes.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/layout/named_layout.h"
#include "reaxis/op.h"

namespace reaxis {

/// An op that gives the same values as another, when each of its ports is in a certain layout.
/// Ports are numbered through the operands, then the results.
struct Arrangement {
  /// With rewritten attributes, types and constant data.
  Op op;
  /// For each port, the order in which it holds the elements of the original port.
  std::vector<Layout> layouts;
  /// For each operand that lists axes (see PortAxes::listAxis), the entries to gather along that
  /// axis. Empty where nothing changes.
  std::vector<Ints> listOrders;

  static Arrangement asIs(Op op);
  const Type& type(int port) const { return portType(op, port); }
  static const Type& portType(const Op& op, int port);
};

struct ArrangementRequest {
  int port = 0;
  Layout layout;
  /// Above this rank, axes are merged where the rule allows it.
  int maxRank = 8;
  /// A shape that the port should get, if that only takes moving axes of extent 1.
  std::optional<Dims> preferredShape;
};

/// The ways to run `op` with one port in a given layout: none if the rule forbids it, one for most
/// ops, and one for each choice of flags for a matrix product.
std::vector<Arrangement> arrange(const Op& op, const AxisRule& rule,
                                 const ArrangementRequest& request);

class LabelledOp;

/// The same for many requests about one op, to which it refers.
class Arranger {
 public:
  Arranger(const Op& op, const AxisRule& rule);
  Arranger(const Arranger&) = delete;
  Arranger& operator=(const Arranger&) = delete;
  ~Arranger();

  std::vector<Arrangement> arrange(const ArrangementRequest& request) const;
  /// The first port that gives the same arrangements as `port`, for any layout.
  int firstPortLike(int port) const;

 private:
  /// Null if the op takes no other layout.
  std::unique_ptr<const LabelledOp> op_;
  bool isProduct_ = false;
};

/// A spatial op with new values for some of its Layout attributes, if they fit its shapes.
std::optional<Arrangement> arrangeSpatial(const Op& op,
                                          const std::map<std::string, NamedLayout>& layouts);

}  // namespace reaxis
