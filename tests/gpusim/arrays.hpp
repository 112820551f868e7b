#pragma once

#include <complex>
#include <span>
#include <vector>

#include "base/dtype.hpp"
#include "gpusim/vendor.hpp"

/// Device arrays as the simulated libraries see them: complex doubles, rounded once when stored.
namespace gpusim {

using Number = std::complex<double>;

/// E2M1 has this number in both vendors' headers, from CUDA 12.8 and ROCm 7 on.
inline bool is_fp4(DataType type) { return static_cast<int>(type) == 33; }

class Array {
 public:
  /// The elements must lie within one allocation.
  Array(const void* address, std::size_t count, DataType type);

  /// Only queued work may call these.
  [[nodiscard]] std::vector<Number> read() const;
  void write(std::span<const Number> values) const;

  [[nodiscard]] const void* address() const { return bytes_.data(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_.size(); }

 private:
  hotsoak::DType part_;
  std::size_t parts_;
  bool is_fnuz_;
  std::span<std::byte> bytes_;
};

/// An alpha or a beta on the host.
Number scalar_at(const void* address, DataType type);

/// Drops the bits that tf32 does not keep.
void round_to_tf32(std::span<Number> values);

/// What a library's opaque handle stands for.
template <class Object, class Handle>
Object& object_of(Handle handle) {
  return *reinterpret_cast<Object*>(handle);
}

template <class Handle, class Object>
void hand_out(Handle* handle, Object object) {
  *handle = reinterpret_cast<Handle>(new Object(std::move(object)));
}

template <class Object, class Handle>
void take_back(Handle handle) {
  delete &object_of<Object>(handle);
}

/// The handle of a library that works on a stream.
struct Library {
  Stream stream = nullptr;
};

}  // namespace gpusim
