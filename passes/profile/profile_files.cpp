// Each file of a chain of `extends` is checked alone, so that an error names the file at fault, and
// then merged into those that it extends.
#include "passes/profile/profile_files.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "core/ir/op_hooks.h"
#include "core/support/check.h"
#include "core/support/nearest.h"
#include "core/support/permutation.h"
#include "core/support/quoting.h"
#include "passes/profile/formula_names.h"
#include "passes/target/named_target.h"

namespace reaxis::profile {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr int kProfileVersion = 1;

void requireKind(bool holds, std::string_view expected, const Json& found) {
  if (holds) return;
  fail("expected {}, found {}", expected,
       found.is_structured() ? fmt::format("an {}", found.type_name()) : found.dump());
}

/// Calls `read` with each key and value, and gives an error its place.
template <class Read>
void forEachField(const Json& object, const Read& read) {
  requireKind(object.is_object(), "an object", object);
  for (const auto& field : object.items())
    withContext([&] { return field.key(); }, [&] { read(field.key(), field.value()); });
}

using FieldReaders = std::vector<std::pair<std::string, std::function<void(const Json&)>>>;

void readFields(const Json& object, const FieldReaders& readers) {
  requireKind(object.is_object(), "an object", object);
  Strings names;
  for (const auto& reader : readers) names.push_back(reader.first);
  for (const auto& field : object.items()) checkKnown("field", field.key(), names);
  for (const auto& reader : readers) {
    const auto field = object.find(reader.first);
    if (field != object.end())
      withContext([&] { return reader.first; }, [&] { reader.second(*field); });
  }
}

std::string textIn(const Json& json) {
  requireKind(json.is_string(), "text", json);
  return json.get<std::string>();
}

/// For what a report shows within one of its lines.
std::string phraseIn(const Json& json) {
  std::istringstream words(printable(textIn(json)));
  return fmt::to_string(fmt::join(Strings(std::istream_iterator<std::string>(words), {}), " "));
}

bool flagIn(const Json& json) {
  requireKind(json.is_boolean(), "true or false", json);
  return json.get<bool>();
}

int countIn(const Json& json) {
  const double count = json.is_number() ? json.get<double>() : -1;
  requireKind(count >= 0 && count <= INT32_MAX && count == std::floor(count),
              "a whole number from 0 up", json);
  return static_cast<int>(count);
}

DType typeIn(const Json& json) {
  if (const auto dtype = parseDType(textIn(json)); dtype && dtype != DType::Unknown) return *dtype;
  Strings names;
  for (int i = int(DType::Bool); i <= int(DType::String); ++i) names.push_back(toString(DType(i)));
  checkKnown("type", textIn(json), names);
  return parseDType(textIn(json)).value();
}

template <class List, class Read>
List listIn(const Json& json, const Read& read) {
  requireKind(json.is_array(), "a list", json);
  List list;
  for (const Json& element : json) list.push_back(read(element));
  return list;
}

/// Whether any text in it has the word. This is far quicker than parsing its formulas.
bool mentions(const Json& json, std::string_view word) {
  if (json.is_string()) return json.get_ref<const std::string&>().find(word) != std::string::npos;
  return json.is_structured() && std::any_of(json.begin(), json.end(), [&](const Json& part) {
           return mentions(part, word);
         });
}

/// What a formula may mention, beyond the names that all may.
struct Names {
  Strings attributes;
  const Rates& rates;
};

Formula formulaIn(const Json& json, const Names& names) {
  return {json.is_number() || json.is_boolean() ? json.dump() : textIn(json), names.attributes,
          names.rates};
}

void addConditions(const Json& json, bool isRequired, const Names& names, Rule& rule) {
  forEachField(json, [&](const std::string& name, const Json& entry) {
    std::optional<Formula> that;
    std::string reason;
    FieldReaders readers = {{"that", [&](const Json& j) { that = formulaIn(j, names); }}};
    if (isRequired) readers.emplace_back("reason", [&](const Json& j) { reason = phraseIn(j); });
    readFields(entry, readers);
    check(that.has_value(), "expected the field 'that'");
    if (isRequired && reason.empty()) reason = "expected " + entry["that"].dump();
    rule.conditions.push_back({name.substr(0, name.find('/')), std::move(*that), reason});
  });
}

void addLayouts(const Json& json, const Strings& attributes, Rule& rule) {
  check(contains(attributes, "layout"), "only a spatial op of the IR has layouts");
  forEachField(json, [&](const std::string& name, const Json& factor) {
    requireKind(factor.is_number() && factor > 0, "a factor above 0", factor);
    rule.layouts.emplace_back(NamedLayout(name, "NC").withSpatialRank(2).name(),
                              factor.get<double>());
  });
}

Rule ruleIn(const Json& json, const Names& names) {
  Rule rule;
  readFields(json, {{"types",
                     [&](const Json& j) {
                       rule.types = listIn<std::vector<DType>>(j, typeIn);
                       check(!rule.types.empty(), "expected at least one type");
                     }},
                    {"max_rank", [&](const Json& j) { rule.maxRank = countIn(j); }},
                    {"max_version", [&](const Json& j) { rule.maxVersion = countIn(j); }},
                    {"constant", [&](const Json& j) { rule.constant = listIn<Ints>(j, countIn); }},
                    {"variable", [&](const Json& j) { rule.variable = listIn<Ints>(j, countIn); }},
                    {"layouts", [&](const Json& j) { addLayouts(j, names.attributes, rule); }},
                    {"require", [&](const Json& j) { addConditions(j, true, names, rule); }},
                    {"prefer", [&](const Json& j) { addConditions(j, false, names, rule); }},
                    {"price", [&](const Json& j) { rule.price = formulaIn(j, names); }}});
  return rule;
}

/// A profile with all that it extends.
class ProfileReader {
 public:
  Profile read(const std::string& target) {
    addFile(target, {});
    return std::move(profile_);
  }

 private:
  static std::string textOf(const std::string& target) {
    if (!isProfilePath(target)) return std::string(builtInText(target));
    const std::ifstream file(target, std::ios::binary);
    check(file.is_open(), "cannot read {}: {}", target, std::strerror(errno));
    check(!fs::is_directory(target), "cannot read {}: it is a folder", target);
    std::ostringstream text;
    text << file.rdbuf();
    return text.str();
  }

  static Json parsed(const std::string& text, bool isBuiltIn) {
    // The tests read each built-in profile as a file too.
    if (isBuiltIn) return Json::parse(text, nullptr, true, /*ignore_comments=*/true);
    // The parser would keep the last of two equal keys in silence.
    std::vector<std::set<std::string>> keys;
    const auto refuseRepeats = [&](int depth, Json::parse_event_t event, const Json& json) {
      constexpr int kDeepest = 16;
      check(depth <= kDeepest, "expected no more than {} levels of brackets", kDeepest);
      if (event == Json::parse_event_t::object_start) keys.emplace_back();
      if (event == Json::parse_event_t::object_end) keys.pop_back();
      if (event == Json::parse_event_t::key)
        check(keys.back().insert(textIn(json)).second, "{} is given twice", json.dump());
      return true;
    };
    try {
      return Json::parse(text, refuseRepeats, true, /*ignore_comments=*/true);
    } catch (const Json::exception& error) {
      const std::string_view message = error.what();
      fail("expected JSON in UTF-8: {}", message.substr(message.find("] ") + 2));
    }
  }

  void addFile(const std::string& target, std::vector<fs::path> extending) {
    const std::string text = textOf(target);
    // A pipe has no other name.
    std::error_code ignored;
    const fs::path resolved = isProfilePath(target) ? fs::canonical(target, ignored) : fs::path();
    const fs::path identity = resolved.empty() ? fs::path(target) : resolved;
    check(!contains(extending, identity), "{} extends itself", target);
    extending.push_back(identity);
    hasFiles_ |= isProfilePath(target);
    withContext([&] { return target; },
                [&] {
                  const Json json = parsed(text, !isProfilePath(target));
                  requireKind(json.is_object(), "an object", json);
                  check(json.contains("version"), "expected the field \"version\": {}",
                        kProfileVersion);
                  check(json["version"] == kProfileVersion,
                        "this Reaxis reads profiles of version {}, not {}", kProfileVersion,
                        json["version"].dump());
                  profile_.pricesLayouts |= mentions(json, "layout_of");
                  profile_.readsMakers |= mentions(json, "made_by");
                  addFields(json, target, extending);
                });
  }

  void addFields(const Json& json, const fs::path& path, const std::vector<fs::path>& extending) {
    const auto extend = [&](const Json& j) {
      const std::string base = textIn(j);
      addFile(isProfilePath(base) ? (path.parent_path() / base).string() : base, extending);
    };
    const auto ignore = [](const Json& /*json*/) {};
    // `read` sees the field as it is after the merge, unless that has removed it.
    const auto inherited = [&](const char* name, std::function<void(const Json&)> read) {
      return FieldReaders::value_type(name, [this, name, read = std::move(read)](const Json& j) {
        fields_.merge_patch(Json{{name, j}});
        if (fields_.contains(name)) read(fields_[name]);
      });
    };
    readFields(json, {{"$schema", ignore},
                      {"version", ignore},
                      {"extends", extend},
                      {"name", textIn},
                      {"summary", textIn},
                      {"format", [&](const Json& j) { setFormat(textIn(j)); }},
                      inherited("static_shapes", flagIn),
                      inherited("timed", flagIn),
                      inherited("pad_channels", flagIn),
                      inherited("other_ops", flagIn),
                      inherited("quantizer", [&](const Json& j) { readQuantizer(j); }),
                      inherited("rates", [&](const Json& j) { readRates(j); }),
                      inherited("fallback_price", [&](const Json& j) { formulaIn(j, namesFor()); }),
                      inherited("fallback_prices", [&](const Json& j) { readFallbackPrices(j); }),
                      inherited("every_op", [&](const Json& j) { ruleIn(j, namesFor()); }),
                      {"ops", [&](const Json& j) { addOps(j, isProfilePath(path.string())); }}});
    profile_.name = phraseIn(json.value("name", ""));
    if (profile_.name.empty()) profile_.name = phraseIn(path.stem().string());
    profile_.summary = phraseIn(json.value("summary", ""));
    if (extending.size() == 1) finish();
  }

  void setFormat(const std::string& name) {
    check(!formatTargetNames().empty(),
          "the format '{}' needs a program that links reaxis::reaxis, not only reaxis::passes",
          name);
    checkKnown("format", name, formatTargetNames());
    const Vocabulary* vocabulary = formatTarget(name).vocabulary;
    check(vocabulary == profile_.vocabulary || (patches_.empty() && !fields_.contains("quantizer")),
          "the profile that this one extends names the ops of another format");
    profile_.format = name;
    profile_.vocabulary = vocabulary;
  }

  Names namesFor(const std::string& op = "") const {
    return {op.empty() ? Strings{} : profile_.vocabulary->attributesOf(op), rates_};
  }

  void readRates(const Json& json) {
    rates_.clear();
    forEachField(json, [&](const std::string& name, const Json& rate) {
      requireKind(rate.is_number() && rate >= 0, "a number from 0 up", rate);
      check(!formulaVariables().contains(name), "formulas have this name already");
      rates_[name] = rate.get<double>();
    });
  }

  void readQuantizer(const Json& json) {
    const Strings names = profile_.vocabulary->names();
    const auto opIn = [&](const Json& j) {
      checkKnown("op", textIn(j), names);
      return textIn(j);
    };
    readFields(json,
               {{"type", [&](const Json& j) { profile_.quantizedType = typeIn(j); }},
                {"ops", [&](const Json& j) { profile_.quantizedOps = listIn<Strings>(j, opIn); }}});
    check(json.size() == 2, "expected the fields 'type' and 'ops'");
  }

  void readFallbackPrices(const Json& json) {
    profile_.fallbackPrices.clear();
    forEachField(json, [&](const std::string& op, const Json& price) {
      checkKnown("op", op, profile_.vocabulary->names());
      profile_.fallbackPrices[op] = formulaIn(price, namesFor(op));
    });
  }

  /// `checksRules` finds a fault while its file and place are known. Built-in rules have none.
  void addOps(const Json& json, bool checksRules) {
    const Strings names = checksRules ? profile_.vocabulary->names() : Strings{};
    forEachField(json, [&](const std::string& key, const Json& rule) {
      requireKind(rule.is_object() || rule.is_boolean() || rule.is_null(), "a rule, true or false",
                  rule);
      std::string list = key;
      std::ranges::replace(list, ',', ' ');
      std::istringstream words(list);
      for (std::string op; words >> op;) {
        if (checksRules) checkKnown("op", op, names);
        std::vector<Json>& patches = patches_[op];
        if (!rule.is_object() && rule != true) patches.clear();
        if (!patches.empty() && patches.back() == false) patches.clear();
        patches.push_back(rule == true ? Json::object() : rule);
        if (rule.is_null()) patches_.erase(op);
        if (checksRules && rule.is_object()) {
          ruleIn(ruleOf(op, fields_.value("every_op", Json::object())), namesFor(op));
        }
      }
    });
  }

  static Json patched(Json base, const std::vector<Json>& patches) {
    for (const Json& patch : patches) base.merge_patch(patch);
    return base;
  }

  Json ruleOf(const std::string& op, Json base) const {
    return patched(std::move(base), patches_.at(op));
  }

  void finish() {
    const Json everyOp = fields_.value("every_op", Json::object());
    const auto shared = std::make_shared<const std::pair<Json, Rates>>(everyOp, rates_);
    for (auto& [op, patches] : patches_) {
      std::unique_ptr<LazyRule>& rule = profile_.ops[op];
      if (patches.back() == false) continue;
      profile_.offersLayouts |=
          std::ranges::any_of(patches,
                              [](const Json& patch) { return patch.contains("layouts"); }) &&
          !ruleIn(ruleOf(op, everyOp), namesFor(op)).layouts.empty();
      rule = std::make_unique<LazyRule>(
          [shared, name = op, own = std::move(patches), vocabulary = profile_.vocabulary] {
            return ruleIn(patched(shared->first, own),
                          {vocabulary->attributesOf(name), shared->second});
          });
      if (hasFiles_) rule->get();
    }
    if (fields_.value("other_ops", true)) profile_.otherOps = ruleIn(everyOp, namesFor());
    profile_.needsStaticShapes = fields_.value("static_shapes", false);
    profile_.isTimed = fields_.value("timed", false);
    profile_.padsChannels = fields_.value("pad_channels", false);
    profile_.pricesEveryOp = everyOp.contains("price");
    if (!fields_.contains("quantizer")) profile_.quantizedOps.clear();
    readFallbackPrices(fields_.value("fallback_prices", Json::object()));
    if (fields_.contains("fallback_price"))
      profile_.fallbackPrice = formulaIn(fields_["fallback_price"], namesFor());
  }

  Profile profile_;
  Rates rates_;
  /// A fault in a user's rules must show at once. The tests read every built-in rule.
  bool hasFiles_ = false;
  /// Those that are inherited, apart from the ops.
  Json fields_ = Json::object();
  /// What each file has said of an op. They are kept apart, so that a null can also remove a field
  /// that comes from every_op.
  std::map<std::string, std::vector<Json>> patches_;
};

}  // namespace

bool isProfilePath(std::string_view target) {
  return target.find_first_of("./") != std::string_view::npos;
}

std::shared_ptr<const Profile> loadProfile(const std::string& target) {
  if (isProfilePath(target)) return std::make_shared<Profile>(ProfileReader().read(target));
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<const Profile>> builtIn;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<const Profile>& profile = builtIn[target];
  if (!profile) profile = std::make_shared<Profile>(ProfileReader().read(target));
  return profile;
}

}  // namespace reaxis::profile
