#pragma once

#include <deque>  // The first release included it, so programs may rely on that.
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "reaxis/op.h"

namespace reaxis {

enum class ValueId : uint32_t { None = UINT32_MAX };
enum class NodeId : uint32_t { None = UINT32_MAX };
enum class RegionId : uint32_t { Body = 0 };

using ValueIds = std::vector<ValueId>;

/// The position of an id in a side table.
template <class Id>
requires std::is_enum_v<Id>
constexpr size_t indexOf(Id id) { return static_cast<size_t>(id); }

struct Value {
  Type type;
  /// A suggestion for writers, which make names unique.
  std::string name;
  /// None for the argument of a region.
  NodeId producer = NodeId::None;
  /// See Operand::contents.
  std::optional<Dims> contents;
};

/// What the source file said of a node. It never affects what a defined op computes.
struct Origin {
  std::string name;
  /// The op's domain and name in the source format. They identify an opaque op, and let a writer
  /// keep the spelling of a defined one.
  std::string domain, kind;
  /// Bytes that only the source format's frontend understands.
  std::string extra;

  friend bool operator==(const Origin&, const Origin&) = default;
};

struct Node {
  const OpDef* def = nullptr;
  /// ValueId::None stands for an omitted optional operand.
  ValueIds operands;
  Attributes attributes;
  Origin origin;
  std::vector<RegionId> regions;
  ValueIds results;

  bool is(std::string_view opName) const { return def != nullptr && def->name == opName; }
};

/// Nodes in the order in which they run. They may read values of the regions around them.
struct Region {
  ValueIds arguments;
  std::vector<NodeId> nodes;
  ValueIds results;
  Origin origin;
};

/// An input or output of a graph.
struct Port {
  std::string name;
  /// The type as the source file wrote it, to be written back. It is a label, never a fact.
  std::optional<Type> declared;
  /// The value of an input that the caller leaves out.
  std::optional<Tensor> fallback;
};

/// A typed SSA graph. Nodes, values and regions live in arenas, so ids and references stay valid
/// while it grows; a node belongs to the program for as long as a region lists it. An id belongs to
/// one graph and to its copies, and one that the graph lacks throws Error.
///
/// A symbol is defined by the first value that has it as an extent. Later types and attributes may
/// use it.
class Graph {
 public:
  std::string name;
  /// One for each argument and each result of the body.
  std::vector<Port> inputs, outputs;
  /// What frontends keep of a file, under their own prefix, such as "onnx.opset".
  Attributes attributes;

  Region& body() { return (*this)[RegionId::Body]; }
  const Region& body() const { return (*this)[RegionId::Body]; }

  [[gnu::always_inline]] Value& operator[](ValueId id) { return values_.at(indexOf(id), "value"); }
  [[gnu::always_inline]] const Value& operator[](ValueId id) const {
    return values_.at(indexOf(id), "value");
  }
  [[gnu::always_inline]] Node& operator[](NodeId id) { return nodes_.at(indexOf(id), "node"); }
  [[gnu::always_inline]] const Node& operator[](NodeId id) const {
    return nodes_.at(indexOf(id), "node");
  }
  [[gnu::always_inline]] Region& operator[](RegionId id) {
    return regions_.at(indexOf(id), "region");
  }
  [[gnu::always_inline]] const Region& operator[](RegionId id) const {
    return regions_.at(indexOf(id), "region");
  }

  /// Sizes for side tables.
  size_t valueCount() const { return values_.size(); }
  size_t nodeCount() const { return nodes_.size(); }
  size_t regionCount() const { return regions_.size(); }

  /// Each Dim::unknown() in the type becomes a fresh symbol.
  ValueId addValue(Value value);
  /// Stores a node unchecked and in no region; the Builder is the usual way.
  NodeId addNode(Node node);
  RegionId addRegion();
  /// A symbol such as `?3` that no value has yet.
  Dim freshSymbol();

  /// The node that makes `value` if it is an `opName`, or else null.
  const Node* producer(ValueId value, std::string_view opName) const;
  /// The data of a constant, or else null.
  const Tensor* constant(ValueId value) const;
  /// The node as its definition's hooks see it.
  Op op(const Node& node) const;

  /// Visits the nodes of `region` in order, each before those of its own regions. Throws Error if
  /// `visit` adds nodes to a region that it is in, or removes some; applyRewrites can do that.
  void forEachNode(const std::function<void(NodeId)>& visit,
                   RegionId region = RegionId::Body) const;

 private:
  friend class Arenas;
  friend class Builder;
  friend class Journal;

  /// Its entries never move, and finding one takes only a shift and a mask.
  template <class T>
  class Arena {
   public:
    Arena() = default;
    explicit Arena(T first) { add(std::move(first)); }
    Arena(const Arena& other) {
      for (size_t i = 0; i < other.size(); ++i) add(other.at(i, "entry"));
    }
    Arena(Arena&& other) noexcept { *this = std::move(other); }
    Arena& operator=(const Arena& other) {
      *this = Arena(other);
      return *this;
    }
    Arena& operator=(Arena&& other) noexcept {
      chunks_ = std::exchange(other.chunks_, {});
      size_ = std::exchange(other.size_, 0);
      return *this;
    }

    size_t size() const { return size_; }
    /// `kind` is for the message.
    [[gnu::always_inline]] T& at(size_t i, const char* kind) {
      if (i >= size_) throwUnknownId(i, size_, kind);
      return chunks_[i / kChunk][i % kChunk];
    }
    [[gnu::always_inline]] const T& at(size_t i, const char* kind) const {
      if (i >= size_) throwUnknownId(i, size_, kind);
      return chunks_[i / kChunk][i % kChunk];
    }
    template <class Entry>
    void add(Entry&& entry) {
      if (size_ == chunks_.size() * kChunk) chunks_.emplace_back().reserve(kChunk);
      chunks_.back().push_back(std::forward<Entry>(entry));
      ++size_;
    }
    void removeLast() {
      chunks_.back().pop_back();
      if (--size_ % kChunk == 0) chunks_.pop_back();
    }

   private:
    static constexpr size_t kChunk = 32;
    std::vector<std::vector<T>> chunks_;
    size_t size_ = 0;
  };

  /// See core/ir/journal.h.
  struct Order;
  struct Move {
    ValueId from, to;
    std::shared_ptr<const Order> order;
  };

  [[noreturn]] static void throwUnknownId(size_t index, size_t count, const char* kind);

  Arena<Value> values_;
  Arena<Node> nodes_;
  Arena<Region> regions_{Region()};
  int64_t freshSymbols_ = 0;
  std::vector<Move> moves_;
  /// See core/ir/arenas.h.
  bool keepsPast_ = true;
  /// Lists of nodes that their regions have outgrown. A caller's loop may still be reading one.
  std::vector<std::vector<NodeId>> outgrown_;
};

/// Names a node in a message: its op, and its source name or else the name of its result.
std::string describe(const Graph& graph, const Node& node);

/// Throws Error, naming the node, unless values and symbols are defined before they are used and
/// every node has the types that its definition gives.
void verify(const Graph& graph);

}  // namespace reaxis
