#include "frontends/report/dot.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "frontends/report/drawing.h"
#include "passes/layout/movement.h"

namespace reaxis {
namespace {

using report::Vertex;

/// Graphviz reads escapes and HTML entities in a label, and refuses a very long one.
std::string labelText(const Strings& lines) {
  std::string text;
  for (const std::string& line : lines) {
    if (line.empty()) continue;
    for (const char c : fmt::format("{:.200}", line)) {
      if (c == '"' || c == '\\') text += '\\';
      text += c == '&' ? "&amp;" : std::string(1, c);
    }
    text += "\\n";
  }
  return text;
}

std::string vertexAttributes(const Vertex& vertex, int64_t mostBytes) {
  const std::string type = vertex.layout.empty() ? vertex.type : vertex.type + ' ' + vertex.layout;
  if (vertex.bytes == 0) {
    return fmt::format(R"(label="{}", color="{}")", labelText({vertex.op, vertex.name, type}),
                       report::colourOf(vertex.layout));
  }
  const double share = static_cast<double>(vertex.bytes) / static_cast<double>(mostBytes);
  return fmt::format(R"(label="{}", color="#e0592a", fillcolor="#fde3d6", penwidth={:.1f})",
                     labelText({vertex.op + ' ' + bytesText(vertex.bytes), vertex.name, type}),
                     2 + 8 * std::sqrt(share));
}

}  // namespace

std::string toDot(const Graph& graph) {
  const report::Drawing drawing(graph, {});
  const std::vector<Vertex>& vertices = drawing.vertices();
  int64_t mostBytes = 0;
  for (const Vertex& vertex : vertices) mostBytes = std::max(mostBytes, vertex.bytes);
  std::string text = R"(digraph {
  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica, fontsize=11]
  edge [penwidth=2]
)";
  for (size_t i = 0; i < vertices.size(); ++i) {
    text += fmt::format("  n{} [{}]\n", i, vertexAttributes(vertices[i], mostBytes));
    for (const Vertex::Edge& edge : vertices[i].edges)
      text +=
          fmt::format("  n{} -> n{} [color=\"{}\"]\n", edge.from, i, report::colourOf(edge.layout));
  }
  return text + "}\n";
}

}  // namespace reaxis
