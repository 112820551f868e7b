#pragma once

#include <string>

#include "base/errors.hpp"
#include "model/case_error.hpp"

namespace hotsoak::aten {

/// The few calls of the CUDA or HIP runtime that ATen has no word for. Both have them under one
/// name and signature, so they are looked up in whichever LibTorch has loaded, with no header.
class Runtime {
 public:
  /// `cuda` or `hip`.
  explicit Runtime(std::string prefix) : prefix_(std::move(prefix)) {}

  [[nodiscard]] bool is_loaded() const { return find("GetDeviceCount") != nullptr; }

  /// Returns its status, of which 0 is success. The arguments must be of the exact types.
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
