// Sources that change while they are read, and the host's signals.
#include "frontends/common/files.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "reaxis/error.h"

namespace reaxis {
namespace {

class Files : public testing::Test {
 protected:
  Files() {
    std::filesystem::create_directories(folder_);
    writeFile(source_, contents_);
  }
  ~Files() override { std::filesystem::remove_all(folder_); }

  /// Copies the source to the output, with `meanwhile` between mapping and reading it.
  void copy(const std::function<void()>& meanwhile) const {
    watchingSources([&] {
      const MappedFile file = mapFile(source_);
      meanwhile();
      writeFile(output_, std::string(file.text()));
    });
  }

  void expectRefusal(const std::function<void()>& change) const {
    EXPECT_THAT([&] { copy(change); },
                testing::ThrowsMessage<Error>(
                    source_.string() + ": cannot read: the file changed while it was in use"));
    EXPECT_FALSE(std::filesystem::exists(output_));
  }

  const std::filesystem::path folder_ = testing::TempDir() + "files" + std::to_string(getpid());
  const std::filesystem::path source_ = folder_ / "source", output_ = folder_ / "output";
  const std::string contents_ = std::string(200'000, 'a');
};

TEST_F(Files, ASourceThatShrinksIsAnError) {
  for (const size_t size : {size_t{0}, size_t{70'000}, contents_.size() - 1}) {
    writeFile(source_, contents_);
    expectRefusal([&] { std::filesystem::resize_file(source_, size); });
  }
  EXPECT_NO_THROW(copy([] {}));
}

TEST_F(Files, ASourceThatIsRewrittenInPlaceIsAnError) {
  last_write_time(source_, last_write_time(source_) - std::chrono::seconds(5));
  expectRefusal([&] { std::ofstream(source_) << std::string(contents_.size(), 'b'); });
}

TEST_F(Files, ASourceThatIsReplacedKeepsItsBytes) {
  copy([&] { writeFile(source_, "other"); });
  EXPECT_EQ(mapFile(output_).text(), contents_);
}

TEST_F(Files, BytesThatTheHostHoldsOutliveTheSource) {
  const MappedFile file = mapFile(source_);
  std::filesystem::resize_file(source_, 0);
  EXPECT_EQ(file.text(), contents_);
}

volatile std::sig_atomic_t hostsBusErrors = 0;
void countBusError(int /*number*/) { hostsBusErrors = hostsBusErrors + 1; }

TEST_F(Files, TheHostKeepsItsHandlerAndItsSignals) {
  struct sigaction original {};
  sigaction(SIGBUS, nullptr, &original);
  std::signal(SIGBUS, countBusError);
  hostsBusErrors = 0;
  expectRefusal([&] {
    std::raise(SIGBUS);
    std::filesystem::resize_file(source_, 0);
  });
  EXPECT_EQ(hostsBusErrors, 1);
  EXPECT_EQ(std::signal(SIGBUS, SIG_DFL), &countBusError);
  sigaction(SIGBUS, &original, nullptr);
}

TEST_F(Files, StagedOutputsAreReadableButAppearOnlyWhenPublished) {
  StagedOutputs outer;
  {
    StagedOutputs inner;
    writeFile(output_, "new");
    inner.publish();
  }
  EXPECT_EQ(mapFile(output_).text(), "new");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_), {}), 1);
  outer.publish();
  EXPECT_EQ(file_size(output_), 3);
}

}  // namespace
}  // namespace reaxis
