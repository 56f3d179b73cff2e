#include "frontends/common/endpoints.h"

#include <memory>
#include <utility>
#include <vector>

#include "core/support/check.h"

namespace reaxis {

Readable Readable::file(std::filesystem::path path) {
  Readable readable;
  readable.name_ = std::move(path);
  return readable;
}

Readable Readable::memory(std::string_view bytes, std::filesystem::path name) {
  const std::span<const std::byte> given = std::as_bytes(std::span(bytes));
  const auto copy = std::make_shared<const std::vector<std::byte>>(given.begin(), given.end());
  Readable readable;
  readable.name_ = std::move(name);
  readable.bytes_ = MappedFile{*copy, copy};
  return readable;
}

Writable::Writable(Kind kind, std::filesystem::path name, std::string* bytes)
    : kind_(kind), name_(std::move(name)), bytes_(bytes) {}

Writable Writable::file(std::filesystem::path path) { return {Kind::File, std::move(path)}; }

Writable Writable::memory(std::string& bytes, std::filesystem::path name) {
  return {Kind::Memory, std::move(name), &bytes};
}

Writable Writable::nowhere() { return {Kind::Nowhere, "the graph"}; }

void Writable::write(const std::function<void(const Append&)>& produce) const {
  if (kind_ == Kind::File) {
    OutputFile output(name_);
    produce({[&](std::string_view piece) { output.write(piece); },
             [&](int64_t size) { output.expect(size); }});
    output.commit();
  } else if (kind_ == Kind::Memory) {
    std::string whole;
    produce({[&](std::string_view piece) { whole += piece; },
             [&](int64_t size) { whole.reserve(size); }});
    *bytes_ = std::move(whole);
  }
}

void Writable::write(std::string_view contents) const {
  write([&](const Append& append) { append(contents); });
}

Readable Writable::written() const {
  ensure(!isNowhere(), "only what was kept is read back");
  return isFile() ? Readable::file(name_) : Readable::memory(*bytes_, name_);
}

}  // namespace reaxis
