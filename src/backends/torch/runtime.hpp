#pragma once

#include <string>

#include "base/errors.hpp"
#include "model/case_error.hpp"

namespace hotsoak::aten {

/// The few CUDA or HIP runtime calls that ATen does not wrap. Both runtimes have the same names and
/// signatures, so the calls are looked up in the one that LibTorch has loaded. No header is needed.
class Runtime {
 public:
  /// `cuda` or `hip`; or `nccl`, whose calls have the same form.
  explicit Runtime(std::string prefix) : prefix_(std::move(prefix)) {}

  [[nodiscard]] bool is_loaded() const { return find("GetDeviceCount") != nullptr; }

  /// Calls the named function and returns its status; 0 is success. The arguments must have exactly
  /// the function's types.
  template <class... Arguments>
  [[nodiscard]] int attempt(const char* name, Arguments... arguments) const {
    void* function = find(name);
    if (function == nullptr) throw CaseError(Outcome::unsupported, "there is no " + prefix_ + name);
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }

  /// The same, throwing CaseError.
  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    if (const int status = attempt(name, arguments...); status != 0) fail(name, status);
  }

  /// Otherwise LibTorch would find the error after its next launch.
  void clear_error() const;
  [[nodiscard]] std::string describe(int status) const;
  /// `0000:17:00.0`.
  [[nodiscard]] std::string pci_address(int ordinal) const;

 private:
  [[nodiscard]] void* find(const char* name) const;
  [[noreturn]] void fail(const char* name, int status) const;

  std::string prefix_;
};

/// The outcome that an error of LibTorch or of a runtime stands for, with its first line.
CaseError error_from(const std::string& message);

}  // namespace hotsoak::aten
