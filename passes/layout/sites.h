// Where layouts are chosen, and the candidates at each such place.
#pragma once

#include <boost/container/small_vector.hpp>
#include <forward_list>
#include <set>
#include <span>
#include <vector>

#include "passes/layout/buffers.h"
#include "passes/layout/form_menu.h"
#include "passes/layout/menu.h"
#include "passes/layout/ports.h"
#include "passes/solver/budget.h"

namespace reaxis::layout {

/// A value that a site reads or writes; None for an omitted operand.
struct Use {
  ValueId value;
  RegionId region;
};

struct Candidate {
  /// Null at a site that can only stay as it is.
  const Option* option;
  /// For each use, the layout of its buffer.
  std::span<const LayoutId> layouts;

  bool isForm() const { return option != nullptr && option->form; }
  bool isAsItStands() const { return option == nullptr || option->changes == 0; }
};

/// A node, a chain of values through a control-flow node, or an input or output of the graph.
struct Site {
  /// None for an input or output.
  NodeId node;
  RegionId region;
  /// The reads, then the writes; in the order of the menu's ports.
  boost::container::small_vector<Use, 3> uses;
  size_t reads;
  Menu* menu = nullptr;
  boost::container::small_vector<Candidate, 2> candidates;
  /// If it is set, the first candidate is the node as it stands.
  FormMenu* forms = nullptr;
};

struct Sites {
  /// The inputs, the nodes, then the outputs. A node with regions has one for each of its
  /// valueChains(), and then one for everything else.
  std::vector<Site> all;
  /// The first site of each node, by id.
  std::vector<size_t> ofNode;
  size_t firstOutput = 0;
  /// The layouts of those candidates that do not simply have their option's.
  std::forward_list<std::vector<LayoutId>> ownLayouts;

  /// Adds the candidate for an option, and returns true, if each of its layouts is one of the
  /// buffer behind the use.
  bool addCandidate(Site& site, const Option* option, const Buffers& buffers, LayoutTable& table);
};

/// Each site starts with its menu's initial options. Where one of them is no layout of a buffer,
/// the transposes in the way are added to `obstacles`.
Sites findSites(const Graph& graph, Context& context, Menus& menus, const Buffers& buffers,
                const std::vector<PortChange>& portChanges, std::set<NodeId>& obstacles);

/// Offers each layout that a buffer may be in to all sites that use it, until nothing is new. The
/// budget also pays for pricing the candidates. Once it is spent, only sites with very few get
/// more.
void spreadCandidates(Sites& sites, const Graph& graph, const Buffers& buffers, LayoutTable& table,
                      solver::Budget& budget);

}  // namespace reaxis::layout
