// Sums of products in Einstein notation.
#include <map>

#include "core/ops/support.h"
#include "core/shape/bounds.h"

namespace reaxis {
namespace {

constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr std::string_view kEllipsis = "...";

struct Equation {
  Strings operands;
  std::optional<std::string> result;
};

Equation parseEquation(std::string text) {
  std::erase(text, ' ');
  Equation equation{{""}};
  if (const size_t arrow = text.find("->"); arrow != std::string::npos) {
    equation.result = text.substr(arrow + 2);
    text.resize(arrow);
  }
  for (char letter : text) {
    if (letter == ',') {
      equation.operands.emplace_back();
    } else {
      equation.operands.back() += letter;
    }
  }
  return equation;
}

/// Writes the last `count` of the letters in `spare` for the ellipsis, if there is one.
void expandEllipsis(std::string& term, const std::string& spare, size_t count) {
  const size_t at = term.find(kEllipsis);
  if (at != std::string::npos) term.replace(at, kEllipsis.size(), spare, spare.size() - count);
}

// Gives every axis a letter, and writes the result out.
void canonicalizeEinsum(Op& op) {
  const std::string text = op.text("equation");
  Equation equation = parseEquation(text);
  check(equation.operands.size() == op.operands.size(), "expected {} terms in '{}', found {}",
        op.operands.size(), text, equation.operands.size());
  Ints hidden(op.operands.size());
  for (int i = 0; i < op.operandCount(); ++i) {
    const std::string& term = equation.operands[i];
    if (term.find(kEllipsis) != std::string::npos)
      hidden[i] = std::max<int64_t>(op.rank(i) + std::ssize(kEllipsis) - std::ssize(term), 0);
  }
  std::string spare(kLetters);
  std::erase_if(spare, [&](char letter) { return contains(text, letter); });
  check(std::ranges::max(hidden) <= std::ssize(spare), "'{}' needs too many letters", text);
  spare.resize(std::ranges::max(hidden));

  if (!equation.result) {
    std::string single(kLetters);
    std::erase_if(single, [&](char letter) { return std::ranges::count(text, letter) != 1; });
    std::ranges::sort(single);
    equation.result = spare + single;
  }
  expandEllipsis(*equation.result, spare, spare.size());
  for (int i = 0; i < op.operandCount(); ++i)
    expandEllipsis(equation.operands[i], spare, hidden[i]);
  op.attributes.set("equation",
                    fmt::format("{}->{}", fmt::join(equation.operands, ","), *equation.result));
}

std::map<char, Dim> extentsOf(const Op& op, const Equation& equation) {
  std::map<char, Dim> extents;
  for (int i = 0; i < op.operandCount(); ++i) {
    const std::string& term = equation.operands[i];
    check(std::ssize(term) == op.rank(i) && term.find_first_not_of(kLetters) == std::string::npos,
          "expected a letter for each axis of {}, found '{}'", op.type(i), term);
    for (int axis = 0; axis < op.rank(i); ++axis) {
      sameExtent(op.shape(i)[term.find(term[axis])], op.shape(i)[axis], "a diagonal's extents");
      Dim& extent = extents.try_emplace(term[axis], 1).first->second;
      extent = broadcastShapes({extent}, {op.shape(i)[axis]})[0];
    }
  }
  return extents;
}

Types inferEinsum(const Op& op) {
  const Equation equation = parseEquation(op.text("equation"));
  std::map<char, Dim> extents = extentsOf(op, equation);
  Dims shape;
  for (char letter : *equation.result) {
    const auto entry = extents.extract(letter);
    check(!entry.empty(), "expected distinct letters of the operands as the result, found '{}'",
          *equation.result);
    shape.push_back(entry.mapped());
  }
  return {{commonDType(op, 0, op.operandCount()), shape}};
}

AxisRule einsumRule(const Op& op) {
  const Equation equation = parseEquation(op.text("equation"));
  std::string letters;
  const auto portOf = [&](const std::string& term) {
    std::vector<int> labels;
    for (char letter : term) {
      if (!contains(letters, letter)) letters += letter;
      labels.push_back(static_cast<int>(letters.find(letter)));
    }
    const bool hasDiagonal = std::ranges::any_of(
        term, [&](char letter) { return std::ranges::count(term, letter) > 1; });
    return hasDiagonal ? PortAxes::fixed() : PortAxes{labels};
  };
  AxisRule rule;
  for (const std::string& term : equation.operands) rule.operands.push_back(portOf(term));
  rule.results = {portOf(*equation.result)};
  rule.labels.resize(letters.size(), {Role::Touched});
  return rule;
}

/// How far a step along each of `letters` goes in a tensor whose axes `term` names.
Ints stridesOf(const std::string& letters, const std::string& term, const Ints& shape) {
  const Ints own = rowMajorStrides(shape);
  Ints strides(letters.size());
  for (size_t axis = 0; axis < term.size(); ++axis) {
    if (shape[axis] != 1) strides[letters.find(term[axis])] += own[axis];
  }
  return strides;
}

Tensors evaluateEinsum(const Op& op) {
  const Equation equation = parseEquation(op.text("equation"));
  std::string letters;
  Ints extents;
  for (const auto& [letter, extent] : extentsOf(op, equation)) {
    letters += letter;
    extents.push_back(extent.value());
  }
  const Ints shape = resultShape(op);
  const Ints resultStrides = stridesOf(letters, *equation.result, shape);
  return {computeAs(op.type(0).dtype, [&]<class T>(T) {
    using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
    std::vector<std::vector<T>> values;
    std::vector<Ints> strides;
    for (int i = 0; i < op.operandCount(); ++i) {
      values.push_back(op.data(i).values<T>());
      strides.push_back(stridesOf(letters, equation.operands[i], op.data(i).shape()));
    }
    std::vector<Sum> sums(elementCount(shape));
    Ints at(extents.size());
    const auto element = [&](const Ints& steps) {
      return std::inner_product(at.begin(), at.end(), steps.begin(), int64_t{0});
    };
    for (bool more = elementCount(extents) > 0; more; more = nextIndex(at, extents)) {
      Sum term = 1;
      for (size_t i = 0; i < values.size(); ++i) term *= values[i][element(strides[i])];
      sums[element(resultStrides)] += term;
    }
    return Tensor::of(op.type(0).dtype, shape, sums);
  })};
}

double einsumWork(const Op& op) {
  Dims extents;
  for (const auto& [letter, extent] : extentsOf(op, parseEquation(op.text("equation"))))
    extents.push_back(extent);
  return spannedElements(extents);
}

}  // namespace

void addEinsumOps(OpDefs& ops) {
  ops.push_back({
      .name = "einsum",
      .summary = "Multiplies its operands and sums over the letters that the result lacks.",
      .operands = {{"first"}, {"rest", Arity::Variadic}},
      .attributes = {{"equation", Kind::Equation}},
      .canonicalize = canonicalizeEinsum,
      .infer = inferEinsum,
      .axes = einsumRule,
      .evaluate = evaluateEinsum,
      .traits = withTraits({.work = einsumWork,
                            .example = R"((f32[2, 3, 4], f32[4, 5]) {equation = "bij,jk->bik"})"}),
  });
}

}  // namespace reaxis
