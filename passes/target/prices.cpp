#include "reaxis/target.h"

namespace reaxis {

double Target::Proposal::bytesOf(const Type& type) const {
  double bytes = bitWidth(type.dtype) / 8.0;
  for (const Dim& extent : type.shape) bytes *= sizeOf(extent);
  return bytes;
}

std::optional<Target::Price> Target::price(const Proposal& proposal) const {
  const std::optional<double> factor = penalty(proposal.op, proposal.current, proposal.dataLayout);
  const double bytes = proposal.bytesOf(proposal.current.results[0]);
  if (proposal.op.is("transpose")) return Price{(1 + factor.value_or(0)) * bytes};
  return factor ? std::optional(Price{*factor * bytes}) : std::nullopt;
}

}  // namespace reaxis
