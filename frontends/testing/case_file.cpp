#include "frontends/testing/case_file.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <sstream>

#include "core/support/check.h"
#include "core/support/source_text.h"
#include "frontends/syntax/literal_parser.h"
#include "frontends/syntax/tensor_data.h"
#include "frontends/testing/line_diff.h"
#include "passes/registry/option_syntax.h"

namespace reaxis {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

size_t indentOf(std::string_view line) {
  return std::min(line.find_first_not_of(kBlanks), line.size());
}

std::string_view trimmedEnd(std::string_view text) {
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string_view trimmed(std::string_view text) { return trimmedEnd(text.substr(indentOf(text))); }

Strings wordsOf(std::string_view text) {
  std::istringstream words{std::string(text)};
  return {std::istream_iterator<std::string>(words), {}};
}

/// Where the line's comment starts, or its length.
size_t commentStart(std::string_view line) {
  bool inString = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (!inString && line.substr(i).starts_with("//")) return i;
    if (line[i] == '"') inString = !inString;
    if (inString && line[i] == '\\') ++i;
  }
  return line.size();
}

void readPasses(std::string_view text, CaseFile& parsed) { parsed.passes.add(text); }

void readSizes(std::string_view text, CaseFile& parsed) {
  SymbolSizes& sizes = parsed.sizes.emplace_back();
  for (const std::string& word : wordsOf(text)) sizes.insert(parseSymbolSize(word));
}

void readPorts(std::string_view text, CaseFile& parsed) {
  const Strings words = wordsOf(text);
  check(words.size() >= 4 && words.end()[-2] == "->", "expected port: NAME... FROM -> TO");
  for (size_t i = 0; i + 3 < words.size(); ++i) {
    for (const bool isInput : {false, true})
      parsed.ports.push_back({isInput, words[i], words.end()[-3], words.back()});
  }
}

void readValue(std::string_view text, CaseFile& parsed) {
  const size_t equals = text.rfind('=');
  check(equals != std::string_view::npos, "expected value: NAME = TENSOR");
  text::Lexer lexer(text.substr(equals + 1), "<value>");
  const std::string name(trimmed(text.substr(0, equals)));
  const bool isNew = parsed.values.emplace(name, text::LiteralParser(lexer).parseTensor()).second;
  lexer.expect(text::TokenKind::End, "the end of the line");
  check(isNew, "'{}' is given twice", name);
}

void readTolerance(std::string_view text, CaseFile& parsed) {
  text::Lexer lexer(text, "<tolerance>");
  do {
    if (!lexer.at("rtol") && !lexer.at("atol")) lexer.failExpecting("rtol=X or atol=X");
    std::optional<double>& limit =
        lexer.take().text == "rtol" ? parsed.tolerance.relative : parsed.tolerance.absolute;
    lexer.expect("=");
    limit = text::parseNumber<double>(lexer);
    check(*limit >= 0, "expected a tolerance of 0 or more, found {}", *limit);
  } while (lexer.accept(",") || !lexer.at(text::TokenKind::End));
}

void readNoEvaluation(std::string_view reason, CaseFile& parsed) {
  check(!reason.empty(), "expected no-evaluation: REASON");
  parsed.evaluates = false;
}

void readError(std::string_view text, CaseFile& parsed) {
  check(!text.empty() && parsed.error.empty(), "expected one error, with its message");
  parsed.error = text;
}

struct Directive {
  std::string_view key;
  void (*read)(std::string_view, CaseFile&);
};

constexpr std::array<Directive, 7> kDirectives = {{{"passes", readPasses},
                                                   {"sizes", readSizes},
                                                   {"port", readPorts},
                                                   {"value", readValue},
                                                   {"tolerance", readTolerance},
                                                   {"no-evaluation", readNoEvaluation},
                                                   {"expected-error", readError}}};

/// What a key has in common with its plural, its singular and its other spellings.
std::string stemOf(std::string_view key) {
  std::string stem = lowerCase(std::string(key));
  std::erase_if(stem, [](char c) { return c == 'e' || c == 's' || c == '-' || c == '_'; });
  return stem;
}

class CaseParser {
 public:
  explicit CaseParser(std::string_view text)
      : text_(text), lines_(splitLines(withoutByteOrderMark(text))) {}

  CaseFile parse(const std::string& name) {
    while (next_ < lines_.size()) {
      const size_t number = ++next_;
      withContext([&] { return fmt::format("{}:{}", name, number); },
                  [&] { readLine(lines_[number - 1]); });
    }
    if (parsed_.sizes.empty()) parsed_.sizes.emplace_back();
    check(parsed_.evaluates || parsed_.values.empty(),
          "{}: expected either `value:` or `no-evaluation:`, found both", name);
    return std::move(parsed_);
  }

 private:
  void readLine(std::string_view line) {
    const size_t start = commentStart(line);
    const size_t colon = line.find(':', start);
    if (colon == std::string_view::npos) return;
    const std::string_view key = trimmed(line.substr(start + 2, colon - start - 2));
    const std::string_view rest = trimmed(line.substr(colon + 1));
    if (key == "expected" && rest.empty()) return readBlock(line.substr(start));
    for (const Directive& directive : kDirectives) {
      if (stemOf(key) != stemOf(directive.key)) continue;
      // As prose, it would leave a test that checks less than its author thinks.
      check(key == directive.key, "unknown comment `{}:`; did you mean `{}:`?", key, directive.key);
      directive.read(rest, parsed_);
    }
    if (key == "expected-error") parsed_.errorLine = next_ + (start == indentOf(line) ? 1 : 0);
  }

  /// The block ends with the graph's closing brace. Comments that have none are no part of it.
  void readBlock(std::string_view marker) {
    check(!parsed_.expected, "expected one `// expected:`, found another");
    ExpectedBlock& block =
        parsed_.expected.emplace(ExpectedBlock{"", offsetOf(marker), endOf(marker)});
    std::string dump;
    for (size_t i = next_; i < lines_.size() && trimmed(lines_[i]).starts_with("//"); ++i) {
      std::string_view line = trimmed(lines_[i]).substr(2);
      line.remove_prefix(line.starts_with(' ') ? 1 : 0);
      dump += fmt::format("{}\n", line);
      if (trimmed(line) != "}" || indentOf(line) > indentOf(dump)) continue;
      block = {dump, block.start, endOf(lines_[i])};
      next_ = i + 1;
      return;
    }
  }

  size_t offsetOf(std::string_view part) const { return part.data() - text_.data(); }
  /// After its line feed.
  size_t endOf(std::string_view line) const {
    return std::min(offsetOf(line) + line.size() + 1, text_.size());
  }

  std::string_view text_;
  std::vector<std::string_view> lines_;
  size_t next_ = 0;
  CaseFile parsed_;
};

}  // namespace

CaseFile parseCase(std::string_view text, const std::string& name) {
  return CaseParser(text).parse(name);
}

bool holdsDump(const ExpectedBlock& block, std::string_view dump) {
  return std::ranges::equal(splitLines(block.dump), splitLines(dump), {}, trimmed, trimmed);
}

std::string withExpected(std::string_view text, const CaseFile& parsed, std::string_view dump) {
  const std::string_view lineEnd = text.find("\r\n") == std::string_view::npos ? "\n" : "\r\n";
  std::string block = dump.empty() ? "" : fmt::format("// expected:{}", lineEnd);
  for (const std::string_view line : splitLines(dump))
    block += fmt::format("// {}{}", line, lineEnd);
  if (!parsed.expected) return fmt::format("{0}{1}{1}{2}", trimmedEnd(text), lineEnd, block);
  return std::string(text).replace(parsed.expected->start,
                                   parsed.expected->end - parsed.expected->start, block);
}

}  // namespace reaxis
