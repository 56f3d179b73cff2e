// Ops by name: the built-in ones, and those that a program adds.
#include <algorithm>
#include <deque>
#include <mutex>
#include <unordered_map>

#include "core/ir/op_hooks.h"
#include "core/ir/own_ops.h"
#include "core/ops/families.h"
#include "core/support/check.h"

namespace reaxis {
namespace {

/// The ops of the first release. A program may be older than any other built-in op, so it may
/// register its own under that name. This list never grows.
constexpr std::string_view kFirstOps =
    " abs acos acosh adaptive_average_pool add affine_grid and arg_reduce asin asinh assume_rank "
    "atan atanh average_pool batch_norm bit_cast bit_not call cast ceil celu clip compress concat "
    "constant conv conv_integer conv_transpose cos cosh cumulative custom deform_conv "
    "depth_to_space dequantize det dims div dynamic_quantize einsum elu equal erf exp expand eye "
    "flip floor fmod gather gather_elements gather_nd gelu greater greater_equal grid_sample "
    "hard_sigmoid hard_swish hardmax if is_inf is_nan leaky_relu less less_equal log loop lp_pool "
    "lrn matmul matmul_integer max max_pool max_unpool mean min mish mod mul neg non_zero "
    "normalize not one_hot opaque or pad pow prelu qlinear_add qlinear_average_pool "
    "qlinear_concat qlinear_conv qlinear_leaky_relu qlinear_matmul qlinear_mul qlinear_reduce "
    "qlinear_sigmoid qlinear_softmax quantize range reciprocal reduce relu repeat reshape resize "
    "reverse_sequence roi_align round scan scatter_elements scatter_nd selu shape shift_left "
    "shift_right shrink sigmoid sign sin sinh slice softmax softplus softsign space_to_depth "
    "split sqrt sub swish tan tanh thresholded_relu tile top_k transpose trilu where xor ";

struct Registry {
  std::mutex mutex;
  const std::vector<OpDef> builtInDefs = builtinOps();
  std::deque<OpDef> defs;
  /// A key is the name in the first definition that had it.
  std::unordered_map<std::string_view, const OpDef*> ops, builtIn;
  /// Empty until it is asked for.
  std::vector<const OpDef*> sorted;

  Registry() {
    for (const OpDef& def : builtInDefs)
      ensure(ops.emplace(def.name, &def).second, "built-in ops have distinct names");
    builtIn = ops;
  }

  bool yieldsItsName(const OpDef& def) const {
    const auto found = builtIn.find(def.name);
    return found != builtIn.end() && found->second == &def &&
           kFirstOps.find(' ' + def.name + ' ') == std::string_view::npos;
  }

  const OpDef& add(OpDef def) {
    const auto named = ops.find(def.name);
    check(named == ops.end() || yieldsItsName(*named->second),
          "an op named '{}' is already registered", def.name);
    const OpDef& added = defs.emplace_back(std::move(def));
    ops[added.name] = &added;
    sorted.clear();
    return added;
  }
};

Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace

const OpDef& registerOp(OpDef def) {
  checkDefinition(def);
  const std::lock_guard lock(registry().mutex);
  return registry().add(std::move(def));
}

const OpDef* findOp(std::string_view name) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().ops.find(name);
  return found == registry().ops.end() ? nullptr : found->second;
}

const OpDef& opNamed(std::string_view name) {
  const OpDef* def = findOp(name);
  check(def != nullptr, "unknown op '{}'", name);
  return *def;
}

const OpDef& builtInOp(std::string_view name) {
  const auto found = registry().builtIn.find(name);
  ensure(found != registry().builtIn.end(), "a built-in op has that name");
  return *found->second;
}

bool isBuiltIn(const OpDef& def) {
  const std::vector<OpDef>& defs = registry().builtInDefs;
  return std::less_equal()(&defs.front(), &def) && std::less_equal()(&def, &defs.back());
}

std::vector<const OpDef*> registeredOps() {
  const std::lock_guard lock(registry().mutex);
  std::vector<const OpDef*>& sorted = registry().sorted;
  if (!sorted.empty()) return sorted;
  for (const auto& [name, def] : registry().ops) sorted.push_back(def);
  std::ranges::sort(sorted, {}, &OpDef::name);
  return sorted;
}

}  // namespace reaxis
