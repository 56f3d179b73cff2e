// Where layouts are chosen, and the candidates at each such place.
#pragma once

#include <set>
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
  std::vector<LayoutId> layouts;

  bool isForm() const { return option != nullptr && option->form; }
  bool isAsItStands() const { return option == nullptr || option->changes == 0; }
};

/// A node, a chain of values through a control-flow node, or an input or output of the graph.
struct Site {
  /// None for an input or output.
  NodeId node;
  RegionId region;
  /// The reads, then the writes; in the order of the menu's ports.
  std::vector<Use> uses;
  size_t reads;
  Menu* menu = nullptr;
  std::vector<Candidate> candidates;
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

/// The candidate for an option, if each of its layouts is one of the buffer behind the use.
std::optional<Candidate> candidateFor(const Site& site, const Option* option,
                                      const Buffers& buffers, LayoutTable& table);

}  // namespace reaxis::layout
