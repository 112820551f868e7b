// The harnesses of training data and weights.

#include <algorithm>
#include <cmath>

#include "fuzz/harness.hpp"
#include "workloads/language/llama.hpp"
#include "workloads/models/mnist.hpp"
#include "workloads/models/safetensors.hpp"

namespace hotsoak::test::fuzz {

bool take_idx(std::string_view input, const ScratchFolder& folder) {
  if (input.empty()) return false;
  const std::string_view labels = input.substr(1, static_cast<unsigned char>(input.front()));
  const std::string_view images = input.substr(1 + labels.size());
  folder.write("train-labels-idx1-ubyte", labels);
  folder.write("train-images-idx3-ubyte", images);
  const auto set = unless_refused([&] { return mnist::read(folder.path(), "train").value(); });
  if (!set) return false;
  require(!set->labels.empty() && set->shades.size() == set->labels.size() * mnist::pixels,
          "each image has a label");
  require(std::ranges::max(set->labels) < mnist::classes, "each label is a class");
  constexpr std::size_t header_bytes = 16;
  require(images.starts_with('\x1f') ||
              images.substr(header_bytes) == std::string(set->shades.begin(), set->shades.end()),
          "the images are all that follows the header of a plain file");
  return true;
}

bool take_safetensors(std::string_view input, const ScratchFolder& folder) {
  std::string content;
  if (input.starts_with('{')) {
    const std::uint64_t length = std::min(input.find('\n'), input.size() - 1) + 1;
    content.assign(reinterpret_cast<const char*>(&length), sizeof length);
  }
  folder.write("model.safetensors", content.append(input));
  for (const Weight& weight :
       {Weight{.names = {"a.weight", "b.bias"}, .extents = {4}},
        Weight{.names = {"w"}, .extents = {3, 2}, .is_stored_transposed = true}}) {
    const auto values = unless_refused([&] {
      std::vector<float> read(elements_in(weight.extents), NAN);
      Safetensors(folder.path()).read(weight, 0, read);
      return read;
    });
    if (!values) return false;
    require(std::ranges::all_of(*values, [](float value) { return std::isfinite(value); }),
            "a weight is whole and finite");
  }
  return true;
}

bool take_model_config(std::string_view input, const ScratchFolder& folder) {
  folder.write("model.safetensors.index.json", input);
  static_cast<void>(
      unless_refused([&] { return Safetensors(folder.path() / "model.safetensors.index.json"); }));
  folder.write("config.json", input);
  auto shape = unless_refused([&] { return read_llama_config(folder.path()); });
  if (!shape) return false;
  shape->layers = 1;
  const Network network = llama(*shape, 1, NetworkBuilder::Use::inference);
  require(network.output() == Extents{1, shape->vocabulary}, "it gives a logit for each token");
  require(
      2 * network.frequencies.size() == shape->head_width &&
          std::ranges::all_of(network.frequencies, [](double turn) { return std::isfinite(turn); }),
      "each pair of a head turns by a finite angle");
  return true;
}

}  // namespace hotsoak::test::fuzz
