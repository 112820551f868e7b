#include "support/scratch.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/errors.hpp"
#include "platform/descriptor.hpp"

namespace hotsoak::test {

ScratchFolder::ScratchFolder(const std::filesystem::path& parent) {
  std::string pattern = parent / "hotsoak test XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw_errno("mkdtemp");
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void ScratchFolder::write(const std::filesystem::path& name, std::string_view content) const {
  const std::filesystem::path file = path_ / name.relative_path();
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << content;
}

std::string ScratchFolder::read(const std::filesystem::path& name) const {
  std::ostringstream content;
  content << std::ifstream(path_ / name, std::ios::binary).rdbuf();
  return content.str();
}

std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(nothing was refused)";
}

}  // namespace hotsoak::test
