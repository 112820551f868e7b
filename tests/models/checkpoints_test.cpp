// A Llama-style checkpoint as Hugging Face stores it: config.json, and weights in one file or
// several.

#include <gmock/gmock.h>

#include <cmath>

#include "device/random.hpp"
#include "support/program.hpp"
#include "workloads/language/llama.hpp"
#include "workloads/models/safetensors.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;

Document small_config() {
  return {{"model_type", "qwen2"},    {"hidden_size", 32},      {"num_attention_heads", 4},
          {"num_key_value_heads", 2}, {"vocab_size", 50},       {"num_hidden_layers", 2},
          {"intermediate_size", 40},  {"rope_scaling", nullptr}};
}

/// Writes the folder `m`. The arrays go to the shards in turn, and are `scale` times the usual.
void write_checkpoint(const ScratchFolder& folder, std::size_t shards, double scale = 1) {
  folder.write("m/config.json", small_config().dump());
  const Network network =
      llama(read_llama_config(folder.path() / "m"), 1, NetworkBuilder::Use::inference);
  std::vector<double> values(network.weight_elements());
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = scale * ((random_bits(1, position_of(i)) * 0x1p-32) - 0.5);
  std::map<std::string, std::vector<NamedArray>> files;
  Document index;
  std::span<const double> left = values;
  for (const Weight& weight : network.weights) {
    for (std::size_t part = 0; part < weight.names.size(); ++part) {
      Extents extents = weight.extents;
      if (!weight.rows.empty()) extents.front() = weight.rows[part];
      const std::string name =
          (weight.names[part] == "lm_head.weight" ? "" : "model.") + weight.names[part];
      const std::string file =
          shards == 1 ? "model.safetensors"
                      : "model-0000" + std::to_string(1 + (index["weight_map"].size() % shards)) +
                            "-of-00003.safetensors";
      index["weight_map"][name] = file;
      files[file].push_back({name, extents, left.first(elements_in(extents))});
      left = left.subspan(elements_in(extents));
    }
  }
  for (const auto& [file, arrays] : files) write_safetensors(folder.path() / "m" / file, arrays);
  if (shards > 1) folder.write("m/model.safetensors.index.json", index.dump());
}

const std::string serve_checkpoint =
    "run serve --device cpu --phase decode --iterations 1 --json - --weights ";

std::string outputs_of(std::size_t shards, const std::string& path) {
  Program run(serve_checkpoint + path + " --save-outputs out", "",
              [&](const ScratchFolder& folder) { write_checkpoint(folder, shards); });
  EXPECT_EQ(run.exit_code(), 0) << path << run.err();
  return run.folder().read("out/weights-2-layers-2x16+4-fp32-cpu.safetensors");
}

TEST(Checkpoints, SeveralFilesGiveWhatOneDoesByWhateverNameTheyAreGiven) {
  const std::string whole = outputs_of(1, "m");
  ASSERT_FALSE(whole.empty());
  EXPECT_EQ(outputs_of(1, "m/model.safetensors"), whole);
  for (const char* path : {"m/", "m/model.safetensors.index.json",
                           "m/model-00002-of-00003.safetensors", "m/config.json"})
    EXPECT_EQ(outputs_of(3, path), whole) << path;
}

TEST(Checkpoints, OneIsTrainedToo) {
  Program run("run train-llm --device cpu --iterations 20 --json - --weights m", "",
              [](const ScratchFolder& folder) { write_checkpoint(folder, 3); });
  ASSERT_EQ(run.exit_code(), 0) << run.err();
  EXPECT_GT(run.json().at("results").at(0).at("details").at("loss_fell_by"), 0);
}

TEST(Checkpoints, OneThatOverflowsAHalfTypeDoesNotFailTheDevice) {
  Program run(serve_checkpoint + "m --dtype fp16", "",
              [](const ScratchFolder& folder) { write_checkpoint(folder, 1, 100); });
  EXPECT_EQ(run.exit_code(), 3);
  EXPECT_THAT(run.err(), HasSubstr("this checkpoint may not suit fp16"));
}

TEST(Checkpoints, AMissingFileIsNamed) {
  for (const std::string file : {"model-00003-of-00003.safetensors", "config.json"}) {
    Program run(serve_checkpoint + "m", "", [&](const ScratchFolder& folder) {
      write_checkpoint(folder, 3);
      std::filesystem::remove(folder.path() / "m" / file);
    });
    EXPECT_EQ(run.exit_code(), 2);
    EXPECT_THAT(run.err(), HasSubstr(file + " cannot be read"));
  }
}

TEST(LlamaConfig, WhatWouldBeComputedOtherwiseIsRefusedWithItsCause) {
  const ScratchFolder folder;
  const auto read_text = [&](const std::string& text) {
    folder.write("config.json", text);
    return read_llama_config(folder.path());
  };
  for (const auto& [change, cause] : std::map<std::string, std::string>{
           {R"({"model_type": "gemma"})", "the model_type 'gemma'"},
           {R"({"hidden_act": "gelu"})", "other than SiLU"},
           {R"({"mlp_bias": true})", "biases"},
           {R"({"quantization_config": {}})", "quantized"},
           {R"({"rope_scaling": {"type": "yarn"}})", "of the type 'yarn'"},
           {R"({"num_key_value_heads": 3})", "unequal groups"},
           {R"({"hidden_size": "32"})", "'hidden_size' that is not a whole number"},
           {R"({"vocab_size": null})", "has no 'vocab_size'"}}) {
    Document config = small_config();
    config.update(Document::parse(change));
    EXPECT_THAT([&] { read_text(config.dump()); },
                testing::ThrowsMessage<InputError>(HasSubstr(cause)));
  }
  EXPECT_THAT([&] { read_text("{\n\"a\": 1,\n}"); },
              testing::ThrowsMessage<InputError>(HasSubstr("line 3")));
  EXPECT_EQ(read_text("\xef\xbb\xbf" + small_config().dump(2) + "\r\n").head_width, 8U);
}

}  // namespace
}  // namespace hotsoak::test
