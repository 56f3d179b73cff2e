#include "frontends/testing/reducer.h"

#include <algorithm>
#include <optional>
#include <set>

#include "frontends/testing/graph_edits.h"
#include "reaxis/error.h"
#include "reaxis/text.h"

namespace reaxis {
namespace {

/// Nothing for edits that do not go together.
std::optional<Graph> validCandidate(const Graph& graph, std::span<const GraphEdit> edits) {
  try {
    return editedGraph(graph, edits);
  } catch (const Error&) {
    return std::nullopt;
  } catch (const std::logic_error&) {
    // The search is for one bug, and must not end at another.
    return std::nullopt;
  }
}

class Reducer {
 public:
  Reducer(Graph graph, const FaultTest& showsFault)
      : graph_(std::move(graph)), showsFault_(showsFault) {}

  Graph reduce() {
    for (bool gained = true; gained;) {
      gained = false;
      for (const EditKind& kind : editKinds()) gained |= sweep(kind);
    }
    return std::move(graph_);
  }

 private:
  /// Tries half of the edits at once, then quarters, and so on down to each alone.
  bool sweep(const EditKind& kind) {
    bool gained = false;
    std::vector<GraphEdit> edits = kind.list(graph_);
    size_t atOnce = kind.combines ? edits.size() : 1;
    do {
      atOnce = (atOnce + 1) / 2;
      for (size_t first = 0; first < edits.size();) {
        if (adopt(kind, std::span(edits).subspan(first, std::min(atOnce, edits.size() - first)))) {
          gained = true;
          edits = kind.list(graph_);
        } else {
          first += atOnce;
        }
      }
    } while (atOnce > 1);
    return gained;
  }

  bool adopt(const EditKind& kind, std::span<const GraphEdit> edits) {
    std::optional<Graph> candidate = validCandidate(graph_, edits);
    if (!candidate) return false;
    const size_t hash = std::hash<std::string>()(toText(*candidate));
    if (!tried_.insert(hash).second || !showsFault_(*candidate, kind.doing)) return false;
    graph_ = std::move(*candidate);
    return true;
  }

  Graph graph_;
  const FaultTest& showsFault_;
  std::set<size_t> tried_;
};

}  // namespace

Graph reduceGraph(Graph graph, const FaultTest& showsFault) {
  return Reducer(std::move(graph), showsFault).reduce();
}

}  // namespace reaxis
