// A graph as text IR. It also prints graphs that do not verify, which is when a dump helps most.
#include "frontends/text/printer.h"

#include <algorithm>
#include <boost/crc.hpp>
#include <unordered_map>

#include "core/ir/op_hooks.h"
#include "core/ir/references.h"
#include "core/support/check.h"
#include "core/support/quoting.h"
#include "frontends/syntax/literal_printer.h"
#include "frontends/syntax/tensor_data.h"
#include "frontends/text/stable_form.h"
#include "reaxis/text.h"

namespace reaxis {
namespace text {
namespace {

constexpr size_t kMaxDumpedBaggage = 60;
constexpr size_t kLineWidth = 100;

template <class Range, class Show>
Strings shown(const Range& range, Show&& show) {
  Strings texts;
  for (const auto& entry : range) texts.push_back(show(entry));
  return texts;
}

std::string joined(const Strings& texts, std::string_view separator = ", ") {
  return fmt::to_string(fmt::join(texts, separator));
}

bool hasSymbol(const Graph& graph, std::string_view name) {
  for (size_t i = 0; i < graph.valueCount(); ++i) {
    for (const Dim& extent : graph[static_cast<ValueId>(i)].type.shape) {
      if (extent.symbolName() != nullptr && *extent.symbolName() == name) return true;
    }
  }
  return false;
}

/// Indices, with a word for those that lie beyond every axis.
std::string indicesText(const Dims& indices) {
  const auto isOpen = [](const Dim& index) {
    return index.isStatic() && (index.value() == INT64_MAX || index.value() <= -INT64_MAX);
  };
  Dims spelled = indices;
  for (Dim& index : spelled) {
    if (isOpen(index)) index = Dim::symbol(std::string(kOpenEnd)) * (index.value() > 0 ? 1 : -1);
  }
  return literalText(spelled);
}

enum class Style : uint8_t { Complete, StableDump, NumberedDump };

class Printer {
 public:
  Printer(const Graph& graph, Style style)
      : graph_(graph),
        complete_(style == Style::Complete),
        showsChecksums_(style == Style::StableDump),
        spellsOpenEnds_(style == Style::StableDump && !hasSymbol(graph, kOpenEnd)),
        spellings_(graph.valueCount()) {}

  std::string print() {
    if (complete_) out_ += fmt::format("reaxis {}\n", kVersion);
    const Region& body = graph_.body();
    Strings inputs;
    for (size_t i = 0; i < body.arguments.size(); ++i) {
      inputs.push_back(argumentText(body.arguments[i]));
      inputs.back() += portText(graph_.inputs, i, body.arguments[i]);
    }
    out_ += graph_.name.empty() ? "graph" : "graph " + quotedIfNeeded(graph_.name);
    out_ += fmt::format("({})", wrapped(inputs));
    if (!graph_.attributes.empty()) {
      out_ +=
          fmt::format(" attributes {{{}}}", wrapped(attributeTexts(graph_.attributes, nullptr)));
    }
    printBlock(RegionId::Body, "");
    out_ += '\n';
    return std::move(out_);
  }

 private:
  void printBlock(RegionId id, const std::string& indent) {
    const Region& region = graph_[id];
    const bool isBody = id == RegionId::Body;
    out_ += (complete_ ? originText(region.origin) : "") + " {\n";
    for (NodeId node : region.nodes) printNode(graph_[node], indent + "  ");
    out_ += indent + (isBody ? "  return" : "  yield");
    for (size_t i = 0; i < region.results.size(); ++i) {
      out_ += (i > 0 ? ", " : " ") + spelling(region.results[i]);
      if (isBody) out_ += portText(graph_.outputs, i, region.results[i]);
    }
    out_ += '\n' + indent + '}';
  }

  void printNode(const Node& node, const std::string& indent) {
    out_ += indent;
    if (!node.results.empty()) out_ += valuesText(node.results) + " = ";
    check(!complete_ || findOp(node.def->name) == node.def,
          "cannot write the built-in op {} as text, since this program's own op has its name",
          node.def->name);
    out_ += isWord(node.def->name) ? node.def->name : quotedString(node.def->name);
    if (const Tensor* data = node.results.empty() ? nullptr : graph_.constant(node.results[0])) {
      out_ += ' ' + tensorText(graph_[node.results[0]].type, *data);
    } else {
      printCall(node, indent);
    }
    const bool needsOrigin = complete_ || isOpaque(*node.def);
    out_ += originText(needsOrigin ? node.origin : Origin{node.origin.name}) + '\n';
  }

  void printCall(const Node& node, const std::string& indent) {
    out_ += fmt::format("({})", valuesText(node.operands));
    if (!node.attributes.empty()) {
      out_ += fmt::format(" {{{}}}", joined(attributeTexts(node.attributes, node.def)));
    }
    for (RegionId id : node.regions) {
      const Strings arguments =
          shown(graph_[id].arguments, [&](ValueId value) { return argumentText(value); });
      out_ += arguments.empty() ? " region" : fmt::format(" region({})", joined(arguments));
      printBlock(id, indent);
    }
    if (node.results.empty()) return;
    out_ +=
        " : " + joined(shown(node.results, [&](ValueId id) { return toString(graph_[id].type); }));
  }

  static std::string wrapped(const Strings& entries) {
    const std::string line = joined(entries);
    return line.size() < kLineWidth ? line : fmt::format("\n  {}\n", joined(entries, ",\n  "));
  }

  std::string argumentText(ValueId value) {
    return fmt::format("{}: {}", spelling(value), graph_[value].type);
  }

  std::string valuesText(const ValueIds& values) {
    return joined(shown(values, [&](ValueId value) { return spelling(value); }));
  }

  std::string portText(const std::vector<Port>& ports, size_t index, ValueId value) const {
    if (index >= ports.size() || indexOf(value) >= graph_.valueCount()) return "";
    const Port& port = ports[index];
    std::string text;
    if (port.name.empty() || port.name != graph_[value].name) {
      text += " as " + quotedIfNeeded(port.name);
    }
    if (port.declared && complete_) text += fmt::format(" declared {}", *port.declared);
    if (port.fallback) text += " default " + tensorText(port.fallback->type(), *port.fallback);
    return text;
  }

  std::string originText(const Origin& origin) const {
    Strings fields;
    const auto add = [&](std::string_view key, const std::string& value, bool isBaggage) {
      if (value.empty()) return;
      fields.push_back(fmt::format("{} = {}", key, elidedIf(isBaggage, quotedString(value))));
    };
    add("name", origin.name, false);
    add("domain", origin.domain, false);
    add("kind", origin.kind, false);
    add("extra", origin.extra, true);
    return fields.empty() ? "" : fmt::format(" from {{{}}}", joined(fields));
  }

  std::string elidedIf(bool isBaggage, const std::string& text) const {
    if (!isBaggage || complete_ || text.size() <= kMaxDumpedBaggage) return text;
    return elided([&](const Tensor::Read& read) { read(std::as_bytes(std::span(text))); });
  }

  /// Stands for the bytes that `readAll` gives.
  std::string elided(const std::function<void(const Tensor::Read&)>& readAll) const {
    if (!showsChecksums_) return std::string(kElided);
    boost::crc_32_type crc;
    readAll(
        [&](std::span<const std::byte> bytes) { crc.process_bytes(bytes.data(), bytes.size()); });
    return fmt::format("{}({:08x})", kElided, crc.checksum());
  }

  /// `op` is null for the attributes of the graph.
  Strings attributeTexts(const Attributes& attributes, const OpDef* op) const {
    return shown(attributes, [&](const Attributes::Entry& entry) {
      const AttributeDef* def = op == nullptr ? nullptr : op->findAttribute(entry.first);
      const bool isBaggage = op == nullptr || isOpaque(*op);
      return fmt::format("{} = {}", quotedIfNeeded(entry.first),
                         elidedIf(isBaggage, attributeText(entry.second, def)));
    });
  }

  std::string attributeText(const Attribute& attribute, const AttributeDef* def) const {
    if (const auto* data = attribute.getIf<Tensor>()) return tensorText(data->type(), *data);
    const auto* dims = attribute.getIf<Dims>();
    const bool holdsIndices = def != nullptr && def->kind == AttributeKind::PerAxisIndex;
    return spellsOpenEnds_ && holdsIndices && dims != nullptr ? indicesText(*dims)
                                                              : literalText(attribute);
  }

  std::string tensorText(const Type& type, const Tensor& data) const {
    if (complete_ || data.size() <= kMaxShownElements)
      return toString(type) + ' ' + elementsText(data);
    return toString(type) + ' ' +
           elided([&](const Tensor::Read& read) { data.readInPieces(read); });
  }

  /// Values without a name are numbered, and namesakes get `#2`, `#3` and so on.
  std::string spelling(ValueId id) {
    if (indexOf(id) >= spellings_.size()) return "_";
    std::string& text = spellings_[indexOf(id)];
    if (!text.empty()) return text;
    const std::string& name = graph_[id].name;
    const int uses = ++uses_[name];
    if (name.empty()) return text = fmt::format("%{}", uses - 1);
    const bool isBare = bareValueNameLength(name) == name.size() &&
                        name.find_first_not_of("0123456789") != std::string::npos;
    text = '%' + (isBare ? name : quotedString(name));
    return uses == 1 ? text : text += fmt::format("#{}", uses);
  }

  const Graph& graph_;
  bool complete_, showsChecksums_, spellsOpenEnds_;
  Strings spellings_;
  std::unordered_map<std::string_view, int> uses_;
  std::string out_;
};

}  // namespace

std::string numberedDump(const Graph& graph) { return Printer(graph, Style::NumberedDump).print(); }

}  // namespace text

std::string toText(const Graph& graph) {
  checkReferences(graph);
  return text::Printer(graph, text::Style::Complete).print();
}

std::string dump(const Graph& graph) {
  // It shows a broken graph as far as it can, since that is when a dump is wanted most.
  graph.forEachNode([&](NodeId id) { definitionOf(graph[id].def); });
  return text::Printer(text::stableForm(graph), text::Style::StableDump).print();
}

}  // namespace reaxis
