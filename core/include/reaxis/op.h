#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reaxis/attribute.h"
#include "reaxis/axis_rule.h"

namespace reaxis {

/// The type of an attribute. The kinds from Axis on speak of axes, and one piece of code rewrites
/// them for every op when its layout changes.
enum class AttributeKind : uint8_t {
  Bool,
  Int,
  Float,
  String,
  DType,
  Ints,
  Dims,
  Floats,
  Tensor,
  Axis,          ///< One axis. Negative axes are normalised.
  AxisSet,       ///< Axes in no order. They are normalised and sorted.
  AxisList,      ///< Axes in an order that matters, such as that of a run-time list.
  PerAxis,       ///< One Dim per axis.
  PerAxisIndex,  ///< One Dim per axis that counts indices, so it shrinks if a grain is split off.
  PerAxisFloat,  ///< One float per axis.
  Lengths,       ///< Any number of index counts along the op's Axis.
  Layout,        ///< The order of a spatial op's axes, such as "NHWC" or "OIHW4i4o".
  Transposed,    ///< Whether a matrix has its last two axes swapped.
  Equation,      ///< Einstein notation with one letter per axis, such as "ij,jk->ik".
  ResultAxes,    ///< For each axis of the first operand, the axis of the result that it becomes.
};

struct AttributeDef {
  std::string name;
  AttributeKind kind;
  /// The value when none is given. For the per-axis kinds it is the entry that leaves an axis
  /// alone, and the list defaults to that for every axis.
  std::optional<Attribute> fallback;
  /// Whether it may be absent although it has no fallback.
  bool optional = false;
  /// For String: the values allowed, if not all are.
  Strings choices;
  /// For Layout and Transposed: the operands and results that it describes.
  std::vector<int> operands, results;
  /// For Layout: the two leading axes in the order that the op's own code sees, such as "NC".
  std::string leadingAxes;

  /// One of `choices`; the first is the default.
  static AttributeDef choice(std::string name, Strings choices);
  static AttributeDef layout(std::string name, std::string leadingAxes, std::vector<int> operands,
                             std::vector<int> results = {});
};

enum class Arity : uint8_t { One, Optional, Variadic };

struct OperandDef {
  std::string name;
  Arity arity = Arity::One;
};

/// What is known of one operand.
struct Operand {
  Type type;
  /// The elements of a small integer tensor; single ones may be Dim::unknown().
  std::optional<Dims> contents;
  /// The data of a constant, and of every operand during evaluation.
  std::optional<Tensor> data;
  bool present = true;
};

/// What an op sees of one of its regions.
struct RegionSignature {
  std::vector<Type> arguments, results;
  /// Set during evaluation.
  std::function<std::vector<Tensor>(const std::vector<Tensor>&)> run;
};

enum class ValueId : uint32_t;
struct FormRequest;
struct OpDef;
struct OpTraits;

/// Another way to compute an op. See reaxis/form.h.
struct OpForm {
  std::string name;
  /// One line for the manual.
  std::string summary;
  /// Gives the op's results, or nothing for a request that it does not suit. It may read the data
  /// of constants, but should not decide by it: ops that differ only there are priced once.
  std::function<std::optional<std::vector<ValueId>>(const FormRequest&)> build;
};

/// An op with its attributes and what is known of its operands, apart from any graph.
struct Op {
  const OpDef* def = nullptr;
  Attributes attributes;
  std::vector<Operand> operands;
  /// Filled in by shape inference.
  std::vector<Type> results;
  std::vector<RegionSignature> regions;

  bool is(std::string_view name) const;

  int operandCount() const { return static_cast<int>(operands.size()); }
  bool has(int operand) const {
    return static_cast<size_t>(operand) < operands.size() && operands[operand].present;
  }
  const Type& type(int operand) const { return operands[checked(operand)].type; }
  const Dims& shape(int operand) const { return type(operand).shape; }
  int rank(int operand) const { return type(operand).rank(); }
  /// Only for a constant, or while the op is being evaluated.
  const Tensor& data(int operand) const;
  /// The elements of an integer operand, if it is present and all of them are known.
  std::optional<Dims> known(int operand) const;
  void dropOperand(int operand) { operands[checked(operand)] = {.present = false}; }

  /// The attribute or its fallback; throws Error if it has neither.
  const Attribute& attribute(std::string_view name) const;
  bool flag(std::string_view name) const { return attribute(name).get<bool>(); }
  int64_t integer(std::string_view name) const { return attribute(name).get<int64_t>(); }
  int axis(std::string_view name = "axis") const { return static_cast<int>(integer(name)); }
  double real(std::string_view name) const { return attribute(name).get<double>(); }
  const std::string& text(std::string_view name) const {
    return attribute(name).get<std::string>();
  }
  /// These fill in an absent per-axis list for the rank of the first operand.
  Dims dims(std::string_view name) const;
  Ints ints(std::string_view name) const { return toInts(dims(name)); }
  Floats floats(std::string_view name) const;

 private:
  size_t checked(int operand) const {
    if (static_cast<size_t>(operand) >= operands.size()) throwNoOperand(operand);
    return operand;
  }
  [[noreturn]] void throwNoOperand(int operand) const;
};

/// Everything about one op. Hooks report bad input by throwing Error, with expected and found.
///
/// The hooks of an op with Layout attributes see channels-first operands and give channels-first
/// results, whatever the attributes say.
struct OpDef {
  std::string name;
  /// One line for the manual.
  std::string summary;
  std::vector<OperandDef> operands;
  std::vector<AttributeDef> attributes;
  int regions = 0;

  /// Optional. Brings the op to its one spelling, e.g. by moving known operands into attributes.
  /// It runs before every other hook, evaluation included, and a second run must change nothing.
  std::function<void(Op&)> canonicalize;
  /// Checks the op and gives its result types, with Dim::unknown() where it cannot tell. Without
  /// this hook the types must be declared.
  std::function<std::vector<Type>(const Op&)> infer;
  /// Optional. Without a rule, every operand and result keeps its layout.
  std::function<AxisRule(const Op&)> axes;
  /// Every operand has its data here, and every Dim in an attribute is static.
  std::function<std::vector<Tensor>(const Op&)> evaluate;
  /// Optional. The elements of the first result, a small integer tensor, from Operand::contents.
  std::function<std::optional<Dims>(const Op&)> track;
  /// Optional. Whether the only result equals the first operand.
  std::function<bool(const Op&)> isIdentity;

  /// How many leading operands are only copied from (-1: all). Contents then follow by themselves.
  int copiedOperands = 0;
  /// Whether it may be replaced by its result when all operands are constant.
  bool folds = true;
  /// Whether operands may lack a rank.
  bool acceptsUnranked = false;
  /// Whether its region only groups nodes, which may take its place. Passes leave them alone.
  bool groupsNodes = false;
  /// Whether its result is its first operand in another shape or order of axes.
  bool isView = false;
  /// What Reaxis's own passes know of a built-in op. Other ops leave it null.
  std::shared_ptr<const OpTraits> traits;
  std::vector<OpForm> forms;

  const AttributeDef* findAttribute(std::string_view attributeName) const;
};

/// Adds an op for the rest of the process; throws Error if the name is taken, or if the definition
/// contradicts itself. A built-in op that came after the first release gives up its name.
const OpDef& registerOp(OpDef def);
const OpDef* findOp(std::string_view name);
/// Throws Error if there is no such op.
const OpDef& opNamed(std::string_view name);
/// Sorted by name.
std::vector<const OpDef*> registeredOps();

}  // namespace reaxis
