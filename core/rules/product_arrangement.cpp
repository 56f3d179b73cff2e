// Layouts of a matrix product. Its ports share no single order of axes: each is a common batch
// order followed by two of rows, inner axis and columns, in the order that its flag says.
#include <algorithm>
#include <array>

#include "core/rules/axis_order.h"
#include "core/support/permutation.h"

namespace reaxis {
namespace {

/// The matrices, and at the same time their own axes: A has the rows, and B the columns.
enum Side : uint8_t { kA, kB, kResult };

/// What one port's layout says of the product.
struct Form {
  Pieces batch;
  /// The rows and the columns.
  std::array<Pieces, 2> outer;
  Pieces inner;
  std::array<bool, 3> transposed{};
};

class ProductArranger {
 public:
  explicit ProductArranger(const LabelledOp& op) : op_(op) {
    for (const AttributeDef& def : op.op().def->attributes) {
      if (def.kind != AttributeKind::Transposed) continue;
      flags_.push_back(def.name);
      ports_.push_back(def.operands.empty() ? op.op().operandCount() : def.operands[0]);
    }
    for (int l = 0; l < op.labelCount(); ++l) {
      if (op.label(l).role == Role::Row) outerLabels_[kA] = l;
      if (op.label(l).role == Role::Column) outerLabels_[kB] = l;
      if (op.label(l).role == Role::Contracted) innerLabel_ = l;
    }
  }

  std::vector<Arrangement> arrange(const ArrangementRequest& request) const {
    const auto side = static_cast<Side>(std::ranges::find(ports_, request.port) - ports_.begin());
    const std::optional<Pieces> pieces =
        side <= kResult ? op_.cut(request.port, request.layout) : std::nullopt;
    std::optional<Form> form;
    if (pieces) form = side == kResult ? readResult(*pieces) : readOperand(*pieces, side);
    std::vector<Arrangement> found;
    for (unsigned flags = 0; form && flags < 4; ++flags) {
      form->transposed[(side + 1) % 3] = (flags & 1U) != 0;
      form->transposed[(side + 2) % 3] = (flags & 2U) != 0;
      if (std::optional<Arrangement> one = realize(*form, request.maxRank))
        found.push_back(std::move(*one));
    }
    return found;
  }

 private:
  /// Whether the label varies along this operand alone, so that it can count as rows or columns.
  bool belongsTo(int side, int label) const {
    return label != innerLabel_ && op_.extent(ports_[1 - side], label) == 1;
  }

  /// Removes the pieces at the end that pass `test`, and returns them.
  template <class Test>
  static Pieces takeTail(Pieces& pieces, Test test) {
    const auto first = std::find_if_not(pieces.rbegin(), pieces.rend(), test).base();
    Pieces tail(first, pieces.end());
    pieces.erase(first, pieces.end());
    return tail;
  }

  Pieces takeOuter(Pieces& pieces, int side) const {
    return takeTail(pieces, [&](const Piece& piece) { return belongsTo(side, piece.label); });
  }

  Pieces takeInner(Pieces& pieces) const {
    return takeTail(pieces, [&](const Piece& piece) { return piece.label == innerLabel_; });
  }

  /// Reads an operand's order from its end: the last two runs of pieces are the matrix, and what is
  /// left is the batch. Nothing if a piece of the inner axis is left, since a batch is not summed.
  ///
  /// For A with batch b, rows m and inner axis k, where B also varies along b:
  ///   (b, m, k) is A as usual, (b, k, m) is A transposed, and (k, b, m) is no matrix.
  /// Where B does not vary along b, b counts as more rows, so (k, b, m) is A transposed.
  std::optional<Form> readOperand(Pieces pieces, Side side) const {
    Form form;
    const bool endsWithOuter = !pieces.empty() && belongsTo(side, pieces.back().label);
    if (endsWithOuter) {
      form.outer[side] = takeOuter(pieces, side);
      form.inner = takeInner(pieces);
    } else {
      form.inner = takeInner(pieces);
      form.outer[side] = takeOuter(pieces, side);
    }
    if (std::ranges::count(pieces, innerLabel_, &Piece::label) > 0) return std::nullopt;
    form.batch = std::move(pieces);

    // Untransposed, A is (rows, inner) and B is (inner, columns).
    const bool usuallyEndsWithOuter = side == kB;
    // A single row or column lies in memory the same either way, so there the flag stays.
    const bool isVector = form.inner.empty() || form.outer[side].empty();
    form.transposed[side] =
        isVector ? op_.op().flag(flags_[side]) : endsWithOuter != usuallyEndsWithOuter;
    return form;
  }

  std::optional<Form> readResult(Pieces pieces) const {
    Form form;
    form.outer[kB] = takeOuter(pieces, kB);
    const bool columnsAreLast = !form.outer[kB].empty();
    form.outer[kA] = takeOuter(pieces, kA);
    if (!columnsAreLast) form.outer[kB] = takeOuter(pieces, kB);
    const bool ambiguous = form.outer[kA].empty() || form.outer[kB].empty();
    form.transposed[kResult] = ambiguous ? op_.op().flag(flags_[kResult]) : !columnsAreLast;
    form.batch = std::move(pieces);
    return form;
  }

  /// Adds the labels that the port lacked, and those of extent 1.
  void complete(Form& form) const {
    for (int l = 0; l < op_.labelCount(); ++l) {
      const auto hasLabel = [l](const Pieces& pieces) {
        return std::ranges::count(pieces, l, &Piece::label) > 0;
      };
      if (hasLabel(form.batch) || hasLabel(form.inner) || std::ranges::any_of(form.outer, hasLabel))
        continue;
      if (l == innerLabel_) {
        form.inner.push_back({l});
      } else if (l == outerLabels_[kA] || l == outerLabels_[kB]) {
        form.outer[l == outerLabels_[kA] ? kA : kB].push_back({l});
      } else {
        const auto before = std::find_if(form.batch.rbegin(), form.batch.rend(),
                                         [l](const Piece& p) { return p.label == l - 1; });
        form.batch.insert(before.base(), {l});
      }
    }
  }

  /// Whether the side's own axis comes right after the batch axes, in it and in the result.
  static bool followsBatch(const Form& form, int side) {
    return form.transposed[side] == (side == kB) && form.transposed[kResult] == (side == kB);
  }

  /// Whether a runtime can treat all batch axes as more rows (or columns) of one product.
  bool batchExtends(const Form& form, int side) const {
    return followsBatch(form, side) && std::ranges::all_of(form.batch, [&](const Piece& piece) {
             return belongsTo(side, piece.label);
           });
  }

  /// Gives leading batch labels their own axes back, so that shapes stay as the model had them.
  void narrow(Form& form, int side, int maxRank) const {
    Pieces& outer = form.outer[side];
    while (followsBatch(form, side) && !outer.empty() &&
           outer.front().label != outerLabels_[side] && outer.front().label != outer.back().label &&
           std::ssize(op_.group(form.batch)) + 2 < maxRank) {
      form.batch.push_back(outer.front());
      outer.erase(outer.begin());
    }
  }

  std::optional<Arrangement> realize(Form form, int maxRank) const {
    complete(form);
    for (int side : {kA, kB}) {
      // Otherwise one product would fall apart into many, each of which reads the other operand.
      const bool scattered = std::ranges::count(form.batch, outerLabels_[side], &Piece::label) > 0;
      if (scattered && !batchExtends(form, side)) return std::nullopt;
      narrow(form, side, maxRank);
    }
    NewAxes batch = op_.group(form.batch);
    op_.reduceRank(batch, maxRank - 2);
    const auto matrix = [&](Side side, const Pieces& first, const Pieces& second) {
      NewAxes axes;
      axes.reserve(batch.size() + 2);
      axes = batch;
      axes.push_back(form.transposed[side] ? second : first);
      axes.push_back(form.transposed[side] ? first : second);
      return axes;
    };
    const NewAxes ofResult = matrix(kResult, form.outer[kA], form.outer[kB]);
    const NewAxes ofA = matrix(kA, form.outer[kA], form.inner);
    const NewAxes ofB = matrix(kB, form.inner, form.outer[kB]);
    std::vector<const NewAxes*> portAxes(op_.portCount(), &ofResult);
    portAxes[ports_[kA]] = &ofA;
    portAxes[ports_[kB]] = &ofB;
    std::optional<Arrangement> result = op_.realize(portAxes);
    for (int side = kA; result && side <= kResult; ++side)
      result->op.attributes.set(flags_[side], form.transposed[side]);
    return result;
  }

  const LabelledOp& op_;
  /// By Side.
  Strings flags_;
  std::vector<int> ports_;
  std::array<int, 2> outerLabels_{};
  int innerLabel_ = 0;
};

}  // namespace

std::vector<Arrangement> arrangeProduct(const LabelledOp& op, const ArrangementRequest& request) {
  return ProductArranger(op).arrange(request);
}

}  // namespace reaxis
