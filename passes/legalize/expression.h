// Values with operators, so that a decomposition reads like its formula.
#pragma once

#include <string_view>

#include "core/ir/op_hooks.h"
#include "core/ops/interpolation.h"
#include "core/ops/support.h"
#include "reaxis/rewrite.h"

namespace reaxis {

class Expression {
 public:
  Expression(Builder& builder, ValueId id) : builder_(&builder), id_(id) {}

  operator ValueId() const { return id_; }  // NOLINT(google-explicit-constructor)
  /// Stands in for the only result of a node.
  operator Replacement() const { return ValueIds{id_}; }  // NOLINT(google-explicit-constructor)

  const Type& type() const { return builder_->type(id_); }
  const Dims& shape() const { return type().shape; }
  int rank() const { return type().rank(); }

  /// Adds an op that has this value as its first operand.
  Expression apply(std::string_view op, ValueIds others = {}, Attributes attributes = {}) const {
    others.insert(others.begin(), id_);
    return with(builder_->insert({&builtInOp(op), std::move(others), std::move(attributes)})[0]);
  }
  /// Other values in the same region.
  Expression with(ValueId other) const { return {*builder_, other}; }
  Expression constant(Tensor data) const { return with(builder_->constant(std::move(data))); }
  /// These two give a scalar of this value's type.
  Expression number(double value) const { return constant(Tensor::scalar(type().dtype, value)); }
  Expression extent(const Dim& value) const {
    return with(builder_->list({value})).reshaped({}).cast(type().dtype);
  }

  Expression reshaped(const Dims& shape) const { return with(builder_->reshape(id_, shape)); }
  Expression transposed(const Ints& perm) const { return with(builder_->transpose(id_, perm)); }
  /// With its last two axes swapped. A list counts as a row.
  Expression matrixTransposed() const;
  Expression cast(DType dtype) const;
  /// A cast of floats that clips them to the range of the integer type first.
  Expression saturated(DType dtype) const;
  /// Inserts an axis of extent 1.
  Expression unsqueezed(int axis) const;
  /// `count` elements along one axis.
  Expression sliced(int axis, const Dim& first, const Dim& count, int64_t step = 1) const;
  /// With negative widths, it crops.
  Expression padded(const Dims& low, const Dims& high, double value = 0) const;
  Expression padded(const Dims& low, const Dims& high, Expression value) const;
  Expression gathered(int axis, const Ints& indices) const;
  /// Replaces `axis` by one weighted sum of its entries for each list of taps.
  Expression mixed(int axis, std::vector<std::vector<Tap>> taps) const;
  /// 0, 1, ... along `axis` as i32, to broadcast against this value.
  Expression positions(int axis, const Dim& extent) const;

 private:
  Builder* builder_;
  ValueId id_;
};

inline Expression operator+(Expression a, Expression b) { return a.apply("add", {b}); }
inline Expression operator-(Expression a, Expression b) { return a.apply("sub", {b}); }
inline Expression operator*(Expression a, Expression b) { return a.apply("mul", {b}); }
inline Expression operator/(Expression a, Expression b) { return a.apply("div", {b}); }
inline Expression operator<(Expression a, Expression b) { return a.apply("less", {b}); }
inline Expression operator-(Expression a) { return a.apply("neg"); }
inline Expression operator+(Expression a, double b) { return b == 0 ? a : a + a.number(b); }
inline Expression operator*(Expression a, double b) { return b == 1 ? a : a * a.number(b); }
inline Expression operator-(double a, Expression b) { return b.number(a) - b; }
inline Expression operator/(double a, Expression b) { return b.number(a) / b; }
inline Expression operator<(Expression a, double b) { return a < a.number(b); }
inline Expression operator>(Expression a, double b) { return a.number(b) < a; }

inline Expression where(Expression condition, Expression a, Expression b) {
  return condition.apply("where", {a, b});
}

}  // namespace reaxis
