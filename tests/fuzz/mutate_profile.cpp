// Changes to target profiles, most of which give a profile that is accepted.
#include <nlohmann/json.hpp>

#include "core/support/check.h"
#include "core/support/permutation.h"
#include "passes/legalize/decomposition.h"
#include "passes/profile/formula_names.h"
#include "passes/profile/profile_files.h"
#include "passes/target/named_target.h"
#include "tests/fuzz/inputs.h"
#include "tests/fuzz/mutate.h"

namespace reaxis::fuzz {
namespace {

using Json = nlohmann::json;

double anyRate(Random& random) {
  return anyOf(std::array{0.0, 5e-324, 1e-30, 0.01, 0.5, 1.0, 3.0, 1e3, 1e6, 1e18, 1e30, 1.7e308},
               random);
}

/// Formulas by their grammar. Only an attribute may be of another kind than its place wants.
class FormulaMaker {
 public:
  FormulaMaker(Strings attributes, Random& random)
      : attributes_(std::move(attributes)), random_(random) {}

  /// In a pattern, N stands for a number, C for a condition, L for a list, P for a port and A for
  /// an attribute. All capitals within quotes stand for themselves.
  std::string expand(std::string_view pattern, int depth = 3) {
    std::string text;
    bool isQuoted = false;
    for (const char c : pattern) {
      isQuoted = isQuoted != (c == '\'');
      text += !isQuoted && c >= 'A' && c <= 'Z' ? part(c, depth) : std::string(1, c);
    }
    return text;
  }

 private:
  std::string part(char kind, int depth) {
    static const std::map<char, Strings> kLeaves = {
        {'N', {"bytes", "multiply_adds", "operands", "version", "size(P)", "rank(P)", "tensor(P)"}},
        {'C',
         {"false", "true", "has(P)", "is_constant(P)", "is_static(P)", "is_dequantized(P)",
          "type(P) == 'f32'", "layout_of(P) == 'NHWC'", "made_by(P) in ['', 'PAD']"}},
        {'L', {"shape(P)", "values(P)", "scales(P)", "zero_points(P)", "[0, 2, 3, 1]", "[]"}},
        {'P', {"0", "0", "1", "2", "out", "out + 1", "-1"}}};
    static const std::map<char, Strings> kBranches = {
        {'N',
         {"(N + N)", "abs(N - N)", "(N * N)", "(N / N)", "(N // N)", "(N % N)", "ceil(N)", "len(L)",
          "sum(L)", "product(L)", "min(L)", "max(N, N)", "L[P]", "L[N]", "run_length(L, L)",
          "(N if C else N)", "A"}},
        {'C',
         {"N < N", "N <= N <= N", "N != N", "N in L", "L == L", "A == N", "not C", "(C and C)",
          "(C or C)", "all(x > N for x in L)", "any(L)"}},
        {'L',
         {"[N, N]", "(L + L)", "L[P:]", "L[N:N]", "sorted(L)", "range(N)", "merged_shape(L, L)",
          "merged_perm(L, L)", "inner_extents(L, L)", "[x * N for x in L if C]", "A"}}};
    if (kind == 'A') return attributes_.empty() ? "name" : anyOf(attributes_, random_);
    if (kind != 'P' && depth > 0 && !oneIn(3, random_))
      return expand(anyOf(kBranches.at(kind), random_), depth - 1);
    if (kind == 'N' && oneIn(2, random_))
      return oneIn(2, random_) ? fmt::to_string(anyRate(random_))
                               : fmt::to_string(anyInteger(random_));
    return expand(anyOf(kLeaves.at(kind), random_), 0);
  }

  Strings attributes_;
  Random& random_;
};

class ProfileMutator {
 public:
  ProfileMutator(Json& profile, Random& random) : profile_(profile), random_(random) {}

  void mutate() {
    const unsigned choice = random_() % 8;
    if (choice < 4) return changeRule();
    if (choice < 6) return changeField();
    changePart(profile_);
  }

 private:
  const Vocabulary& vocabulary() const {
    const Json format = profile_.value("format", Json());
    const Json base = profile_.value("extends", Json());
    if (base.is_string() && contains(profile::builtInProfileNames(), base.get<std::string>()))
      return *profile::loadProfile(base.get<std::string>())->vocabulary;
    return format == "tflite" ? *formatTarget("tflite").vocabulary : irVocabulary();
  }

  /// Mostly one that the profile names, since a seed names those of its model.
  std::string anyOp() {
    const Strings all = vocabulary().names();
    const Json rules = profile_.value("ops", Json::object());
    Strings named;
    for (const auto& rule : rules.items()) {
      if (contains(all, rule.key())) named.push_back(rule.key());
    }
    return anyOf(named.empty() || oneIn(4, random_) ? all : named, random_);
  }

  std::string anyLimit() {
    const Strings lifts = anyOf(legalization::allDecompositions(), random_).lifts;
    return lifts.empty() ? "own" : anyOf(lifts, random_);
  }

  std::string anyType() { return toString(static_cast<DType>(1 + random_() % int(DType::String))); }

  /// `op` is empty for a formula that serves every op.
  std::string anyFormula(std::string_view pattern, const std::string& op = "") {
    return FormulaMaker(op.empty() ? Strings{} : vocabulary().attributesOf(op), random_)
        .expand(pattern);
  }

  /// Several limits at once, since only a few of them select a decomposition of the op.
  Json anyConditions(const std::string& op) {
    const std::string that = anyFormula("C", op);
    Json conditions;
    for (unsigned left = 1 + random_() % 12; left > 0; --left)
      conditions[anyLimit()]["that"] = that;
    return conditions;
  }

  Json anyRuleField(const std::string& op) {
    const Json fields = {{"types", Json::array({anyType(), oneIn(2, random_) ? "f32" : anyType()})},
                         {"max_rank", random_() % 7},
                         {"max_version", random_() % 25},
                         {"constant", Json::array({random_() % 3})},
                         {"variable", Json::array({random_() % 3})},
                         {"require", anyConditions(op)},
                         {"prefer", anyConditions(op)},
                         {"price", anyFormula("N", op)}};
    if (op.empty() || !contains(vocabulary().attributesOf(op), "layout") || oneIn(2, random_))
      return oneFieldOf(fields);
    Json rule;
    for (int i = 0; i < 2; ++i) rule["layouts"][anyLayout(random_)] = anyRate(random_);
    return rule;
  }

  Json oneFieldOf(const Json& object) {
    const auto field = std::next(object.begin(), static_cast<int>(random_() % object.size()));
    return Json::object({{field.key(), field.value()}});
  }

  void changeRule() {
    const std::string op = anyOp();
    Json patch;
    patch["ops"][op] = oneIn(5, random_) ? Json(oneIn(4, random_)) : anyRuleField(op);
    profile_.merge_patch(patch);
  }

  void changeField() {
    const std::string op = anyOp();
    const Json fields = {{"format", anyOf(formatTargetNames(), random_)},
                         {"every_op", anyRuleField("")},
                         {"other_ops", oneIn(2, random_)},
                         {"static_shapes", oneIn(2, random_)},
                         {"pad_channels", oneIn(2, random_)},
                         {"timed", oneIn(2, random_)},
                         {"quantizer", {{"type", anyType()}, {"ops", Json::array({op})}}},
                         {"fallback_price", anyFormula("N")},
                         {"fallback_prices", Json::object({{op, anyFormula("N", op)}})}};
    profile_.merge_patch(oneFieldOf(fields));
  }

  /// Drops or changes something at any depth.
  void changePart(Json& json) {
    if (json.is_structured() && !json.empty()) {
      const auto part = std::next(json.begin(), static_cast<int>(random_() % json.size()));
      if (!oneIn(8, random_)) return changePart(*part);
      json.erase(part);
    } else if (oneIn(8, random_)) {
      json = anyOf(Json::parse(R"([null, true, -1, 1.5, "", [], {}, [[]], {"": {}}])"), random_);
    } else if (json.is_string()) {
      const Strings words = {anyFormula("N"), anyOf(profile::formulaFunctions(), random_).first};
      json = mutateWords(json.get<std::string>(), words, random_);
    } else {
      json = json.is_boolean() ? Json(json == false) : Json(anyRate(random_));
    }
  }

  Json& profile_;
  Random& random_;
};

}  // namespace

std::string mutateProfile(const std::string& input, Random& random) {
  const TextAndModel parts(input);
  if (oneIn(6, random))
    return fmt::format("{}{}{}", parts.text, kDivider,
                       mutateText(std::string(parts.model), random));
  Json profile = Json::parse(parts.text, nullptr, /*allow_exceptions=*/false);
  if (!profile.is_object()) profile = Json::object({{"version", 1}});
  ProfileMutator(profile, random).mutate();
  return fmt::format("{}{}{}", profile.dump(), kDivider, parts.model);
}

}  // namespace reaxis::fuzz
