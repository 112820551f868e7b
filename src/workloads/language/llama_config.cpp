// The config.json of the transformers library.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "workloads/language/llama.hpp"
#include "workloads/models/model_files.hpp"

namespace hotsoak {
namespace {

/// One object of the file. A key whose value is null counts as missing.
class ConfigSection {
 public:
  ConfigSection(std::filesystem::path path, const nlohmann::json& json)
      : path_(std::move(path)), json_(&json) {}

  [[nodiscard]] bool has(const char* key) const {
    return json_->contains(key) && !json_->at(key).is_null();
  }

  [[nodiscard]] std::size_t count(const char* key, std::size_t most,
                                  std::optional<std::size_t> usual = {}) const {
    if (!has(key) && usual) return *usual;
    const nlohmann::json& value = at(key);
    if (!value.is_number_unsigned() || value < 1 || value > most)
      refuse(key, fmt::format("a whole number from 1 to {}", most));
    return value;
  }

  [[nodiscard]] double positive(const char* key, std::optional<double> usual = {}) const {
    if (!has(key) && usual) return *usual;
    const nlohmann::json& value = at(key);
    if (!value.is_number() || value < 1e-30 || value > 1e30) refuse(key, "a number above 0");
    return value;
  }

  [[nodiscard]] bool flag(const char* key) const {
    if (has(key) && !at(key).is_boolean()) refuse(key, "true or false");
    return has(key) && at(key).get<bool>();
  }

  [[nodiscard]] std::string text(const char* key, std::optional<std::string> usual = {}) const {
    if (!has(key) && usual) return *usual;
    if (!at(key).is_string()) refuse(key, "text");
    return at(key);
  }

  [[nodiscard]] ConfigSection section(const char* key) const {
    if (!at(key).is_object()) refuse(key, "an object");
    return {path_, at(key)};
  }

  /// For a model that is valid, and computes something that hotsoak does not.
  void require(bool is_supported, const std::string& feature) const {
    if (!is_supported)
      refuse_file(path_,
                  fmt::format("describes a model with {:.200}, which hotsoak cannot run", feature));
  }

 private:
  [[nodiscard]] const nlohmann::json& at(const char* key) const {
    if (!has(key))
      refuse_file(path_, fmt::format("has no '{}', which a Llama-style model has", key));
    return json_->at(key);
  }

  [[noreturn]] void refuse(const char* key, const std::string& kind) const {
    refuse_file(path_, fmt::format("has a '{}' that is not {}", key, kind));
  }

  std::filesystem::path path_;
  const nlohmann::json* json_;
};

/// Release 5 of the library moved these from `rope_scaling` and `rope_theta` to `rope_parameters`.
void read_rotary_positions(const ConfigSection& config, LlamaShape& shape) {
  shape.rope_base = config.positive("rope_theta", 10000);
  config.require(
      config.positive("partial_rotary_factor", 1) == 1 && !config.flag("rope_interleaved"),
      "partial or interleaved rotary positions");
  const char* key = config.has("rope_parameters") ? "rope_parameters" : "rope_scaling";
  if (!config.has(key)) return;
  const ConfigSection rope = config.section(key);
  shape.rope_base = rope.positive("rope_theta", shape.rope_base);
  const std::string type = rope.text("rope_type", rope.text("type", "default"));
  if (type == "default") return;
  config.require(type == "llama3", fmt::format("rotary positions of the type '{}'", type));
  shape.rope_scaling = {.factor = rope.positive("factor"),
                        .low_turns = rope.positive("low_freq_factor"),
                        .high_turns = rope.positive("high_freq_factor"),
                        .original_context = rope.positive("original_max_position_embeddings")};
  config.require(shape.rope_scaling.high_turns > shape.rope_scaling.low_turns,
                 "a high_freq_factor that is not above its low_freq_factor");
}

}  // namespace

LlamaShape read_llama_config(const std::filesystem::path& checkpoint) {
  std::error_code error;
  if (!std::filesystem::exists(checkpoint, error))
    refuse_file(checkpoint, "does not exist; give the folder of a downloaded model");
  const std::filesystem::path path =
      (std::filesystem::is_directory(checkpoint, error) ? checkpoint : checkpoint.parent_path()) /
      "config.json";
  const nlohmann::json json = read_model_json(path);
  const ConfigSection config(path, json);
  const std::string type = config.text("model_type");
  if (type != "llama" && type != "mistral" && type != "qwen2")
    refuse_file(path,
                fmt::format("has the model_type '{:.200}'; give a llama, mistral or qwen2", type));
  config.require(!config.has("quantization_config"), "quantized weights");
  config.require(config.text("hidden_act", "silu") == "silu", "an activation other than SiLU");
  config.require(!config.flag("attention_bias") && !config.flag("mlp_bias"), "biases");

  // The limits are several times the largest published sizes, and keep all products in 64 bits.
  const std::size_t width = config.count("hidden_size", 1U << 17U);
  const std::size_t heads = config.count("num_attention_heads", 1024);
  LlamaShape shape{.vocabulary = config.count("vocab_size", 1U << 22U),
                   .width = width,
                   .layers = config.count("num_hidden_layers", 1000),
                   .heads = heads,
                   .key_heads = config.count("num_key_value_heads", heads, heads),
                   .head_width = config.count("head_dim", 1024, width / heads),
                   .hidden_width = config.count("intermediate_size", 1U << 20U),
                   .ties_embeddings = config.flag("tie_word_embeddings"),
                   .has_qkv_bias = type == "qwen2",
                   .epsilon = config.positive("rms_norm_eps", 1e-6)};
  config.require(shape.heads % shape.key_heads == 0, "unequal groups of heads");
  config.require(shape.head_width > 0 && shape.head_width % 2 == 0, "heads of an odd width");
  if (type == "mistral" || config.flag("use_sliding_window"))
    shape.longest_sequence = config.count("sliding_window", 1U << 30U, SIZE_MAX);
  read_rotary_positions(config, shape);
  return shape;
}

}  // namespace hotsoak
