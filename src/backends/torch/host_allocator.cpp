#include "backends/torch/host_allocator.hpp"

#include <c10/core/Allocator.h>
#include <c10/core/impl/alloc_cpu.h>

#include <map>
#include <mutex>

#include "platform/pages.hpp"

namespace hotsoak::aten::host_allocator {
namespace {

class CachingAllocator final : public c10::Allocator {
 public:
  /// Never destroyed, since LibTorch's own statics free arrays as the process ends.
  static CachingAllocator& instance() {
    static CachingAllocator& allocator = *new CachingAllocator;
    return allocator;
  }

  c10::DataPtr allocate(std::size_t size) override {
    void* address = size == 0 ? nullptr : take(size);
    return {address, address, release, c10::kCPU};
  }

  /// oneDNN's buffers come this way, so the address alone must be enough to free by.
  [[nodiscard]] c10::DeleterFnPtr raw_deleter() const override { return release; }

  void copy_data(void* target, const void* source, std::size_t count) const override {
    default_copy_data(target, source, count);
  }

  void trim() {
    const std::scoped_lock lock(guard_);
    kept_.clear();
    kept_bytes_ = most_ever_ = 0;
  }

  Bytes take_peak() {
    const std::scoped_lock lock(guard_);
    return {std::exchange(peak_, used_)};
  }

 private:
  /// Smaller blocks are left to malloc, which caches them itself.
  static constexpr std::size_t smallest_kept = std::size_t{64} << 10U;

  struct Block {
    /// None for a small one.
    std::unique_ptr<Pages> pages;
    std::size_t wanted;
  };

  static void release(void* address) {
    if (!instance().take_back(address)) c10::free_cpu(address);
  }

  void* take(std::size_t size) {
    const std::scoped_lock lock(guard_);
    used_ += size;
    peak_ = std::max(peak_, used_);
    most_ever_ = std::max(most_ever_, used_);
    if (size < smallest_kept) {
      void* small = c10::alloc_cpu(size);
      lent_[small] = {.pages = nullptr, .wanted = size};
      return small;
    }
    std::unique_ptr<Pages> pages;
    if (const auto fit = kept_.lower_bound(size); fit != kept_.end() && fit->first <= 2 * size) {
      kept_bytes_ -= fit->first;
      pages = std::move(kept_.extract(fit).mapped());
    } else {
      // Limit the cache, so that blocks whose size is never requested again do not pile up.
      while (kept_bytes_ > most_ever_) kept_bytes_ -= kept_.extract(kept_.begin()).key();
      pages = std::make_unique<Pages>(Bytes{size});
    }
    void* address = pages->bytes().data();
    lent_[address] = {.pages = std::move(pages), .wanted = size};
    return address;
  }

  /// Takes back a freed block. Returns whether it went into the cache.
  bool take_back(void* address) {
    const std::scoped_lock lock(guard_);
    auto lent = lent_.extract(address);
    if (lent.empty()) return false;
    used_ -= lent.mapped().wanted;
    if (!lent.mapped().pages) return false;
    const std::size_t size = lent.mapped().pages->bytes().size();
    kept_bytes_ += size;
    // The most recently freed block of a size is reused first, while the CPU's caches still hold
    // it.
    kept_.emplace_hint(kept_.lower_bound(size), size, std::move(lent.mapped().pages));
    return true;
  }

  std::mutex guard_;
  std::map<void*, Block> lent_;
  std::multimap<std::size_t, std::unique_ptr<Pages>> kept_;
  std::size_t kept_bytes_ = 0;
  std::size_t used_ = 0;
  std::size_t peak_ = 0;
  std::size_t most_ever_ = 0;
};

}  // namespace

void install() { c10::SetAllocator(c10::kCPU, &CachingAllocator::instance(), 1); }

void trim() { CachingAllocator::instance().trim(); }

Bytes take_peak() { return CachingAllocator::instance().take_peak(); }

}  // namespace hotsoak::aten::host_allocator
