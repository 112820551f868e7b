#include "gpusim/memory.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "gpusim/node.hpp"

namespace gpusim {
namespace {

constexpr std::byte poison{0xff};

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

/// Does nothing unless AddressSanitizer is loaded.
void tell_sanitizer(const char* function, std::span<std::byte> bytes) {
  if (void* found = dlsym(RTLD_DEFAULT, function)) {
    reinterpret_cast<void (*)(const void*, std::size_t)>(found)(bytes.data(), bytes.size());
  }
}

}  // namespace

std::byte* Memory::allocate(std::size_t bytes) {
  if (bytes > gpu_memory - used_) return nullptr;
  const std::size_t page = page_size();
  const std::size_t size = round_up(bytes, page);
  void* mapped = mmap(nullptr, size + (2 * page), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const std::span pages(static_cast<std::byte*>(mapped) + page, size);
  // Every launch changes the protection of every page, which is quicker with few of them.
  madvise(pages.data(), size, MADV_HUGEPAGE);
  mprotect(pages.data(), size, PROT_READ | PROT_WRITE);
  std::ranges::fill(pages, poison);
  mprotect(pages.data(), size, PROT_NONE);

  // As near the guard page as CUDA's alignment allows.
  const std::span given = pages.last(round_up(bytes, 256)).first(bytes);
  tell_sanitizer("__asan_poison_memory_region", pages);
  tell_sanitizer("__asan_unpoison_memory_region", given);
  allocations_[given.data()] = {.pages = pages, .bytes = given};
  used_ += bytes;
  return given.data();
}

void Memory::free(void* address) {
  const auto found = allocations_.find(address);
  require(found != allocations_.end() && !found->second.far,
          "cudaFree takes an address from cudaMalloc, once");
  const auto [pages, bytes, far] = found->second;
  tell_sanitizer("__asan_unpoison_memory_region", pages);
  mprotect(pages.data(), pages.size(), PROT_READ);
  const auto untouched = [](const std::byte* first, const std::byte* last) {
    return std::all_of(first, last, [](std::byte value) { return value == poison; });
  };
  require(untouched(pages.data(), bytes.data()) &&
              untouched(bytes.data() + bytes.size(), pages.data() + pages.size()),
          "nothing writes beside an allocation");
  munmap(pages.data() - page_size(), pages.size() + (2 * page_size()));
  used_ -= bytes.size();
  allocations_.erase(found);
}

Export Memory::share(void* address, int gpu) {
  const auto found = allocations_.find(address);
  require(found != allocations_.end() && !found->second.far,
          "only the start of an allocation is shared");
  const auto [pages, bytes, far] = found->second;
  const SharedFile file = SharedFile::create(pages.size());
  mprotect(pages.data(), pages.size(), PROT_READ);
  // Past the sanitizer, which has poisoned the margins.
  require(syscall(SYS_write, file.descriptor, pages.data(), pages.size()) > 0,
          "memory can be shared");
  file.map(pages.data(), PROT_NONE);
  return {.file = file,
          .offset = static_cast<std::size_t>(bytes.data() - pages.data()),
          .bytes = bytes.size(),
          .node = node_number(),
          .gpu = gpu};
}

std::byte* Memory::import(const Export& shared) {
  const std::span pages = shared.file.map(nullptr, PROT_NONE);
  attach(pages, pages.subspan(shared.offset, shared.bytes),
         {shared.node == node_number() ? shared.gpu : FarEnd::other_node});
  return &pages[shared.offset];
}

void Memory::attach(std::span<std::byte> pages, std::span<std::byte> bytes, FarEnd end) {
  require(from(bytes.data()).empty(), "memory is made reachable once");
  allocations_[bytes.data()] = {.pages = pages, .bytes = bytes, .far = end};
}

void Memory::detach(void* address) {
  const auto found = allocations_.find(address);
  require(found != allocations_.end() && found->second.far,
          "only what was made reachable is let go");
  if (!found->second.pages.empty()) munmap(found->second.pages.data(), found->second.pages.size());
  allocations_.erase(found);
}

std::optional<FarEnd> Memory::far_end(const void* address) const {
  return from(address).empty() ? std::nullopt : allocations_.lower_bound(address)->second.far;
}

std::span<std::byte> Memory::from(const void* address) const {
  const auto found = allocations_.lower_bound(address);
  if (found == allocations_.end()) return {};
  const std::span bytes = found->second.bytes;
  const std::size_t offset =
      std::bit_cast<std::uintptr_t>(address) - std::bit_cast<std::uintptr_t>(bytes.data());
  return bytes.subspan(std::min(offset, bytes.size()));
}

std::span<std::byte> Memory::range(const void* address, std::size_t bytes) const {
  require(from(address).size() >= bytes, "an array lies within one allocation of device memory");
  return from(address).first(bytes);
}

void Memory::set_accessible(bool accessible) const {
  for (const auto& [address, allocation] : allocations_) {
    mprotect(allocation.pages.data(), allocation.pages.size(),
             accessible ? PROT_READ | PROT_WRITE : PROT_NONE);
  }
}

void Memory::stick_a_bit() const {
  constexpr std::size_t place = 0x3039;
  std::span<std::byte> largest;
  for (const auto& [address, allocation] : allocations_) {
    if (!allocation.far && allocation.bytes.size() > largest.size()) largest = allocation.bytes;
  }
  if (largest.size() > place) largest[place] |= std::byte{0x10};
}

bool is_mapped(const void* address) {
  unsigned char resident = 0;
  const auto page = std::bit_cast<std::uintptr_t>(address) / page_size() * page_size();
  return mincore(std::bit_cast<void*>(page), 1, &resident) == 0 && resident % 2 == 1;
}

}  // namespace gpusim
