#include "platform/pages.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <new>
#include <vector>

#include "platform/topology.hpp"

namespace hotsoak {

Pages::Pages(Bytes size) {
  constexpr std::size_t huge_page = mebibytes(2).count;
  const bool huge = size.count >= huge_page;
  std::size_t room = std::max<std::size_t>(size.count, 1) + (huge ? huge_page : 0);
  void* start = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  mapped_ = {static_cast<std::byte*>(start), room};
  if (huge) {
    std::align(huge_page, size.count, start, room);
    madvise(start, size.count, MADV_HUGEPAGE);
  }
  usable_ = {static_cast<std::byte*>(start), size.count};
}

bool Pages::bind_to(int node) const { return bind_memory(node, mapped_); }

std::optional<std::set<int>> Pages::nodes() const {
  std::vector<void*> pages;
  const auto page_size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  for (std::size_t at = 0; at < usable_.size(); at += page_size) pages.push_back(&usable_[at]);
  std::vector<int> places(pages.size());
  // Given no target nodes, move_pages only reports where the pages are.
  if (syscall(SYS_move_pages, 0, pages.size(), pages.data(), nullptr, places.data(), 0) != 0)
    return std::nullopt;
  std::erase_if(places, [](int node) { return node < 0; });
  return places.empty() ? std::nullopt : std::optional(std::set(places.begin(), places.end()));
}

Pages::~Pages() { munmap(mapped_.data(), mapped_.size()); }

}  // namespace hotsoak
