#include <algorithm>
#include <cmath>
#include <numeric>

#include "device/backend.hpp"
#include "workloads/digested_job.hpp"
#include "workloads/screening/between_devices.hpp"

namespace hotsoak {
namespace {

/// All heads have the same inputs, so that the host computes the answer of only one.
class FusedAttentionJob : public DigestedJob {
 public:
  explicit FusedAttentionJob(const JobContext& context)
      : DigestedJob(context),
        tokens_(params().count("seq_len")),
        width_(params().count("head_dim")),
        problem_{.q = allocate_heads(),
                 .k = allocate_heads(),
                 .v = allocate_heads(),
                 .out = allocate_heads(),
                 .heads = params().count("heads"),
                 .tokens = tokens_,
                 .width = width_} {
    set_output(problem_.out);
    load(0);
    add_kernel(problem_);
  }

  [[nodiscard]] bool can_change_data() const override { return true; }
  void change_data(std::size_t set) override { load(set); }

  void check_result() override {
    const std::vector<double> right = answer_of_head();
    const Source expected = [&](std::size_t first, std::span<double> values) {
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = right[(first + i) % right.size()];
    };
    // An output is a mean of values within 1. A half type rounds each weight, and then the mean.
    const double allowed = is_half(output().type) ? 4 * unit_roundoff(output().type) : 1e-4;
    checker().compare("output", output().count, stored(output()), expected, {.absolute = allowed});
  }

 private:
  [[nodiscard]] View allocate_heads() {
    return allocate(params().count("heads") * tokens_ * width_, params().dtype());
  }

  void load(std::size_t set) {
    const std::size_t each = tokens_ * width_;
    const std::array arrays{problem_.q, problem_.k, problem_.v};
    for (std::size_t input = 0; input < arrays.size(); ++input) {
      // Large queries make the weights far from equal.
      inputs_.at(input) =
          read(seeded(Pattern::uniform(params().dtype(), derive_seed(seed(input), set),
                                       input == 0 ? 8 : 1)),
               0, each);
      const View first = arrays.at(input).slice(0, each);
      store(first, inputs_.at(input));
      const std::vector<std::byte> bytes = fetch(first);
      for (std::size_t head = 1; head < problem_.heads; ++head)
        device().upload(bytes, arrays.at(input).slice(head * each, each));
    }
  }

  [[nodiscard]] std::vector<double> answer_of_head() const {
    const auto row = [&](std::size_t input, std::size_t token) {
      return std::span(inputs_.at(input)).subspan(token * width_, width_);
    };
    std::vector<double> answer(tokens_ * width_);
    checker().in_pieces(tokens_, tokens_ * width_, [&](std::size_t first, std::size_t last) {
      for (std::size_t query = first; query < last; ++query) {
        const std::span out = std::span(answer).subspan(query * width_, width_);
        double total = 0;
        for (std::size_t key = 0; key < tokens_; ++key) {
          const double score = std::inner_product(row(0, query).begin(), row(0, query).end(),
                                                  row(1, key).begin(), 0.0);
          const double weight = std::exp(score / std::sqrt(static_cast<double>(width_)));
          total += weight;
          for (std::size_t i = 0; i < width_; ++i) out[i] += weight * row(2, key)[i];
        }
        for (double& value : out) value /= total;
      }
    });
    return answer;
  }

  std::size_t tokens_;
  std::size_t width_;
  problem::Attention problem_;
  /// The queries, keys and values of one head.
  std::array<std::vector<double>, 3> inputs_;
};

std::string fused_attention_obstacle(const Fields& /*params*/, const DeviceInfo& device) {
  if (!device.is_gpu()) return "";
  static const std::string obstacle = gpu_code_obstacle("torch");
  return obstacle;
}

double values_of_heads(const Fields& params) {
  return params.real("heads") * params.real("seq_len") * params.real("head_dim");
}

std::vector<Work> fused_attention_work(const Fields& params) {
  return {{.metric = "rate",
           .unit = gigaflops,
           .count = 4 * values_of_heads(params) * params.real("seq_len")}};
}

}  // namespace

Workload screen_attention_workload() {
  Option type = dtype_option();
  std::erase(type.choices, "fp64");
  return compared_between_devices(
      {.name = "screen-attention",
       .group = {},
       .summary = "LibTorch's fused attention, forward, which like devices must give bit for bit; "
                  "for --duration (default 10s)",
       .counts = "4 * heads * seq_len^2 * head_dim operations",
       .check = "every output, against fp64",
       .options = {type,
                   {.name = "heads",
                    .help = "Heads, all with the same inputs",
                    .defaults = {"2", "32", "64", "128"}},
                   {.name = "seq_len",
                    .help = "Tokens in a sequence",
                    .defaults = {"64", "512", "1024"}},
                   {.name = "head_dim",
                    .help = "Length of a query or key",
                    .defaults = {"32", "128"},
                    .most = 256}},
       .backend = "torch",
       .obstacle = fused_attention_obstacle,
       .label =
           [](const Fields& params) {
             return shape_label(params, {"heads", "seq_len", "head_dim"});
           },
       .footprint =
           [](const Fields& params) { return bytes_of(params, 5 * values_of_heads(params)); },
       .work = fused_attention_work,
       .make_job = make_job<FusedAttentionJob>});
}

}  // namespace hotsoak
