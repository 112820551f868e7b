#pragma once

#include <dlfcn.h>

#include <memory>

namespace hotsoak {

/// A library that may be missing, or may lack some of its functions.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* name)
      : handle_(dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE), dlclose) {}

  [[nodiscard]] bool is_loaded() const { return handle_ != nullptr; }

  /// Null if the library or the function is missing.
  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    return is_loaded() ? reinterpret_cast<Function*>(dlsym(handle_.get(), name)) : nullptr;
  }

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
};

}  // namespace hotsoak
