#include "backends/torch/runtime.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>

#include "base/text.hpp"

namespace hotsoak::aten {

void* Runtime::find(const char* name) const {
  return dlsym(RTLD_DEFAULT, (prefix_ + name).c_str());
}

std::string Runtime::describe(int status) const {
  const auto text = reinterpret_cast<const char* (*)(int)>(find("GetErrorString"));
  return text == nullptr ? fmt::format("error {}", status) : text(status);
}

void Runtime::clear_error() const {
  if (is_loaded() && find("GetLastError") != nullptr) static_cast<void>(attempt("GetLastError"));
}

void Runtime::fail(const char* name, int status) const {
  clear_error();
  throw error_from(fmt::format("{}{} failed: {}", prefix_, name, describe(status)));
}

std::string Runtime::pci_address(int ordinal) const {
  std::array<char, 64> text{};
  call("DeviceGetPCIBusId", text.data(), int{text.size() - 1}, ordinal);
  return lower_case(text.data());
}

CaseError error_from(const std::string& message) {
  // LibTorch passes on only the runtime's error text, which is mostly the same in CUDA and HIP.
  constexpr std::array<std::pair<std::string_view, Outcome>, 20> signs{
      {{"uncorrectable", Outcome::unhealthy},
       {"unknown error", Outcome::unhealthy},
       {"initialization error", Outcome::unhealthy},
       {"hardware error", Outcome::unhealthy},
       {"illegal ", Outcome::crashed},
       {"misaligned address", Outcome::crashed},
       {"invalid program counter", Outcome::crashed},
       {"hardware stack error", Outcome::crashed},
       {"launch failure", Outcome::crashed},
       {"device-side assert", Outcome::crashed},
       {"no kernel image", Outcome::unsupported},
       {"invalid device function", Outcome::unsupported},
       {"not implemented", Outcome::unsupported},
       {"not currently implemented", Outcome::unsupported},
       {"does not support", Outcome::unsupported},
       {"doesn't support", Outcome::unsupported},
       {"does not have support", Outcome::unsupported},
       {"not supported", Outcome::unsupported},
       {"not_supported", Outcome::unsupported},
       {"only supported", Outcome::unsupported}}};
  const std::string line = split(trim(message), '\n').front();
  const std::string words = lower_case(line);
  for (const auto& [sign, outcome] : signs) {
    if (words.find(sign) != std::string::npos) return {outcome, line};
  }
  return {Outcome::not_run, line};
}

}  // namespace hotsoak::aten
