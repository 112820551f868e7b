#include "platform/scratch_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <unistd.h>

#include <random>

#include "platform/native.hpp"

namespace hotsoak {
namespace {

std::filesystem::path new_name_in(const std::filesystem::path& folder) {
  std::random_device random;
  return std::filesystem::absolute(folder) /
         fmt::format(".hotsoak-{:08x}{:08x}", random(), random());
}

}  // namespace

std::optional<FileSystem> file_system_of(const std::filesystem::path& folder) {
  struct statfs facts{};
  if (statfs(folder.c_str(), &facts) != 0) return std::nullopt;
  FileSystem found{.size = {facts.f_blocks * facts.f_bsize},
                   .free = {facts.f_bavail * facts.f_bsize}};
  if (std::string_view(std::data(facts.f_fstypename)) == "tmpfs")
    found.kind = FileSystem::Kind::memory;
  if ((facts.f_flags & MNT_LOCAL) == 0) found.kind = FileSystem::Kind::network;
  return found;
}

/// macOS limits a process to 16 operations in flight, whatever `--depth` and `--jobs` say.
std::string_view fio_queue_engine() { return "posixaio"; }

ScratchFile::ScratchFile(const std::filesystem::path& folder)
    : name_(new_name_in(folder)),
      cleanup_(std::make_unique<FileCleanup>(std::vector{name_})),
      file_(open(name_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600)) {
  if (descriptor() < 0) throw_errno("cannot make a file in " + folder.string());
  // Direct I/O on macOS still reads a page from the cache, if another descriptor has put it there.
  fcntl(descriptor(), F_NOCACHE, 1);
}

ScratchFile::ScratchFile() : ScratchFile(std::filesystem::temp_directory_path()) {}

std::filesystem::path ScratchFile::path() const { return name_; }

bool ScratchFile::takes_direct_io() const { return fcntl(descriptor(), F_NOCACHE, 1) == 0; }

void ScratchFile::synchronise() const {
  if (!native::make_durable(descriptor())) throw_errno("cannot synchronise the scratch file");
}

void ScratchFile::forget_cache() const {
  const off_t end = lseek(descriptor(), 0, SEEK_END);
  if (end <= 0) return;
  const auto size = static_cast<std::size_t>(end);
  void* mapped = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor(), 0);
  if (mapped == MAP_FAILED) return;
  msync(mapped, size, MS_INVALIDATE);
  munmap(mapped, size);
}

}  // namespace hotsoak
