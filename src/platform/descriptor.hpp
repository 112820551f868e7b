#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace hotsoak {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_ = -1;
};

/// Opens /dev/null on any of descriptors 0 to 2 that a daemon left closed, so that a file opened
/// later cannot take the number and receive what was meant for the terminal.
void occupy_standard_descriptors();

/// Throws std::system_error for the current `errno`.
[[noreturn]] void throw_errno(const std::string& doing);

}  // namespace hotsoak
