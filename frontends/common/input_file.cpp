#include "frontends/common/input_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <mutex>
#include <utility>

namespace reaxis::posix {
namespace {

struct BusErrorState {
  /// The handler may take it, because no thread reads a mapping while it holds it.
  std::mutex mutex;
  std::vector<Mapping*> guarded;
  int handlers = 0;
  struct sigaction previous {};
};

/// Never destroyed, since a static Graph may hold a mapping.
BusErrorState& busErrorState() {
  static auto* const kState = new BusErrorState;
  return *kState;
}

bool recoverFrom(const siginfo_t& signal) {
  if (signal.si_code != BUS_ADRERR) return false;
  BusErrorState& state = busErrorState();
  const std::lock_guard lock(state.mutex);
  return std::ranges::any_of(
      state.guarded, [&](Mapping* mapping) { return mapping->recoverFromFaultAt(signal.si_addr); });
}

void onBusError(int number, siginfo_t* signal, void* context) {
  if (recoverFrom(*signal)) return;
  const struct sigaction& previous = busErrorState().previous;
  const bool wasSent = signal->si_code <= 0;
  if (previous.sa_handler == SIG_IGN && wasSent) return;
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  } else if ((previous.sa_flags & SA_SIGINFO) != 0) {
    previous.sa_sigaction(number, signal, context);
  } else {
    previous.sa_handler(number);
  }
}

}  // namespace

InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), stream_(opened(std::fopen(path_.c_str(), "rbe"))) {
  checkCall(::fstat(fileno(stream_.get()), &status_) == 0);
}

InputFile::InputFile(int descriptor, std::filesystem::path path)
    : path_(std::move(path)),
      stream_(opened(::fdopen(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "rb"))) {
  checkCall(::fstat(descriptor, &status_) == 0);
}

std::vector<std::byte> InputFile::readAll() const {
  std::vector<std::byte> bytes(size());
  std::rewind(stream_.get());
  // A file that has shrunk since it was opened ends early, and sets no error of its own.
  errno = EIO;
  checkCall(std::fread(bytes.data(), 1, size(), stream_.get()) == size());
  return bytes;
}

Mapping::Mapping(const InputFile& file)
    : path_(file.path_),
      status_(file.status_),
      start_(static_cast<std::byte*>(
          ::mmap(nullptr, size(), PROT_READ, MAP_PRIVATE, fileno(file.stream_.get()), 0))) {
  checkCall(start_ != MAP_FAILED);
}

Mapping::~Mapping() {
  BusErrorState& state = busErrorState();
  const std::lock_guard lock(state.mutex);
  std::erase(state.guarded, this);
  ::munmap(start_, size());
}

void Mapping::guard() {
  BusErrorState& state = busErrorState();
  const std::lock_guard lock(state.mutex);
  state.guarded.push_back(this);
}

bool Mapping::hasChanged() const {
  if (faulted_) return true;
  struct stat now {};
  if (::stat(path_.c_str(), &now) != 0 || now.st_dev != status_.st_dev ||
      now.st_ino != status_.st_ino) {
    return false;
  }
  return now.st_size != status_.st_size || now.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
         now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec;
}

bool Mapping::recoverFromFaultAt(const void* address) {
  const uintptr_t offset =
      reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start_);
  if (offset >= size()) return false;
  faulted_ = true;
  // What is left of the file stays, since a reader may have checked offsets in it.
  const size_t kept = offset - offset % static_cast<size_t>(::sysconf(_SC_PAGESIZE));
  return ::mmap(start_ + kept, size() - kept, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                -1, 0) != MAP_FAILED;
}

BusErrorHandler::BusErrorHandler() {
  BusErrorState& state = busErrorState();
  const std::lock_guard lock(state.mutex);
  if (state.handlers++ > 0) return;
  struct sigaction own {};
  own.sa_sigaction = onBusError;
  own.sa_flags = SA_SIGINFO | SA_ONSTACK;
  ::sigaction(SIGBUS, &own, &state.previous);
}

BusErrorHandler::~BusErrorHandler() {
  BusErrorState& state = busErrorState();
  const std::lock_guard lock(state.mutex);
  if (--state.handlers > 0) return;
  // A handler that the host has set meanwhile stays.
  struct sigaction current {};
  ::sigaction(SIGBUS, nullptr, &current);
  if (current.sa_sigaction == onBusError) ::sigaction(SIGBUS, &state.previous, nullptr);
}

}  // namespace reaxis::posix
