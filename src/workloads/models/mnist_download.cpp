#include <fmt/format.h>

#include <fstream>
#include <random>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "platform/environment.hpp"
#include "platform/run_to_end.hpp"
#include "platform/scratch_file.hpp"
#include "workloads/host/plain_sha256.hpp"
#include "workloads/models/mnist.hpp"

namespace hotsoak::mnist {
namespace {

/// By curl, which knows the site's proxies and certificates.
std::string fetch(const std::string& url, const std::function<void()>& progress) {
  const std::filesystem::path curl = find_on_path("curl");
  if (curl.empty())
    throw InputError("--download needs curl; install it, or put the files in --data yourself");
  const ScratchFile body;
  // curl's own timeouts end a stalled download, so that it is not blamed on the device.
  const EndedProgram ended =
      run_to_end(curl,
                 {"--silent", "--show-error", "--fail", "--location", "--connect-timeout", "20",
                  "--speed-time", "30", "--max-filesize", "100000000", "--output",
                  body.path().string(), "--url", url},
                 progress);
  if (!ended.succeeded())
    throw InputError(
        fmt::format("cannot fetch {} ({}); name a mirror in HOTSOAK_MNIST_URL, or put "
                    "the files in --data yourself",
                    url, trim(ended.said)));
  return body.text();
}

/// Writes the file atomically, because every GPU's worker may be saving it at once.
void save(const std::filesystem::path& path, const std::string& content) {
  std::error_code error;
  std::filesystem::create_directories(path.parent_path(), error);
  const std::string part = fmt::format("{}.{:08x}.part", path.string(), std::random_device()());
  const bool written = (std::ofstream(part, std::ios::binary) << content).flush().good();
  if (written) std::filesystem::rename(part, path, error);
  if (written && !error) return;
  std::filesystem::remove(part, error);
  throw InputError(fmt::format("cannot write {}; choose another --data", path.string()));
}

}  // namespace

std::vector<Archive> archives() {
  return {{"train-images-idx3-ubyte",
           "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"},
          {"train-labels-idx1-ubyte",
           "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"},
          {"t10k-images-idx3-ubyte",
           "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"},
          {"t10k-labels-idx1-ubyte",
           "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"}};
}

void download(const std::filesystem::path& folder, std::span<const Archive> wanted,
              const std::function<void()>& progress) {
  std::string mirror = environment_variable("HOTSOAK_MNIST_URL")
                           .value_or("https://storage.googleapis.com/cvdf-datasets/mnist");
  if (mirror.ends_with('/')) mirror.pop_back();
  for (const Archive& archive : wanted) {
    if (find_file(folder, archive.name)) continue;
    const std::string url = fmt::format("{}/{}.gz", mirror, archive.name);
    const std::string content = fetch(url, progress);
    std::string digest;
    for (const std::byte byte : plain_sha256(std::as_bytes(std::span(content))))
      digest += fmt::format("{:02x}", std::to_integer<unsigned>(byte));
    if (digest != archive.sha256)
      throw InputError(fmt::format("{} is not MNIST's: its SHA-256 is {}, not {}; it was not kept",
                                   url, digest, archive.sha256));
    save(folder / (archive.name + ".gz"), content);
  }
}

}  // namespace hotsoak::mnist
