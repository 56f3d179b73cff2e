// The two ends of a conversion, each of which is a file or bytes in memory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "frontends/common/files.h"

namespace reaxis {

class Readable {
 public:
  static Readable file(std::filesystem::path path);
  /// It keeps a copy, which tensors may borrow.
  static Readable memory(std::string_view bytes, std::filesystem::path name);

  /// The path, or what messages say in its place. Its extension gives the format.
  const std::filesystem::path& name() const { return name_; }
  bool isFile() const { return !bytes_; }
  MappedFile contents() const { return bytes_ ? *bytes_ : mapFile(name_); }

 private:
  std::filesystem::path name_;
  std::optional<MappedFile> bytes_;
};

class Writable {
 public:
  struct Append {
    std::function<void(std::string_view)> add;
    /// Announces that at least so many bytes will come, which makes writing them quicker.
    std::function<void(int64_t)> expect;

    void operator()(std::string_view piece) const { add(piece); }
  };

  static Writable file(std::filesystem::path path);
  static Writable memory(std::string& bytes, std::filesystem::path name);
  /// For a caller that wants the graph, or only to know whether it could be written.
  static Writable nowhere();

  /// As for Readable.
  const std::filesystem::path& name() const { return name_; }
  bool isFile() const { return kind_ == Kind::File; }
  bool isNowhere() const { return kind_ == Kind::Nowhere; }

  /// Replaces the contents by what `produce` appends, unless that throws.
  void write(const std::function<void(const Append&)>& produce) const;
  void write(std::string_view contents) const;
  /// What has been written, even if a StagedOutputs still holds it back.
  Readable written() const;

 private:
  enum class Kind : uint8_t { File, Memory, Nowhere };

  Writable(Kind kind, std::filesystem::path name, std::string* bytes = nullptr);

  Kind kind_;
  std::filesystem::path name_;
  std::string* bytes_;
};

}  // namespace reaxis
