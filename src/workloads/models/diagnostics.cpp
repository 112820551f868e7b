#include <algorithm>
#include <array>

#include "workloads/models/counting.hpp"
#include "workloads/models/inference_job.hpp"
#include "workloads/models/network_builder.hpp"

namespace hotsoak {
namespace {

struct Diagnostic {
  std::string_view name;
  DType precision;
  bool autocast;
  std::size_t batch;
  Extents input;
  void (*add_layer)(NetworkBuilder&);
};

std::array<Diagnostic, 6> diagnostics() {
  const auto square = [](NetworkBuilder& net) { net.product(256); };
  return {{{"fp32_matmul", DType::fp32, false, 1, {256, 256}, square},
           {"fp16_matmul", DType::fp16, false, 1, {256, 256}, square},
           {"fp16_autocast", DType::fp16, true, 1, {256, 256}, square},
           {"fp16_linear",
            DType::fp16,
            true,
            64,
            {512},
            [](NetworkBuilder& net) { net.linear({"linear"}, 512); }},
           {"fp16_conv2d",
            DType::fp16,
            true,
            16,
            {64, 32, 32},
            [](NetworkBuilder& net) { net.conv("conv", {.channels = 128}); }},
           {"fp16_batched_matmul", DType::fp16, false, 1, {8, 8, 128, 64}, [](NetworkBuilder& net) {
              net.product(128);
            }}}};
}

Diagnostic chosen(const Fields& params) {
  const auto all = diagnostics();
  return *std::ranges::find(all, params.text("operation"), &Diagnostic::name);
}

Network diagnostic_network(const Diagnostic& diagnostic) {
  NetworkBuilder net(diagnostic.input, NetworkBuilder::Use::inference);
  diagnostic.add_layer(net);
  return net.take();
}

Bytes precision_footprint(const Fields& params) {
  const Diagnostic diagnostic = chosen(params);
  return inference_footprint(diagnostic_network(diagnostic), static_cast<double>(diagnostic.batch),
                             DType::fp32);
}

std::vector<Work> precision_work(const Fields& params) {
  const Diagnostic diagnostic = chosen(params);
  return {{.metric = "rate",
           .unit = gigaflops,
           .count = static_cast<double>(diagnostic.batch) *
                    forward_operations(diagnostic_network(diagnostic))}};
}

std::unique_ptr<Job> make_precision_job(const JobContext& context) {
  const Diagnostic diagnostic = chosen(context.params);
  return std::make_unique<InferenceJob>(context, diagnostic_network(diagnostic), diagnostic.batch,
                                        diagnostic.precision, diagnostic.autocast);
}

}  // namespace

Workload precision_workload() {
  Option operation{.name = "operation",
                   .kind = OptionKind::choice,
                   .help = "The diagnostic",
                   .defaults = {"fp32_matmul,fp16_matmul,fp16_autocast,fp16_linear,fp16_conv2d,"
                                "fp16_batched_matmul"}};
  for (const Diagnostic& diagnostic : diagnostics()) operation.choices.push_back(diagnostic.name);
  return as_model(
      {.name = "precision",
       .group = {},
       .summary = "Six small operations that show whether half precision works; doctor runs them",
       .counts =
           "two operations for each multiply-add; they are too small to show a device's speed",
       .check = "the output, by relative L2 error, against LibTorch in fp64 on the CPU",
       .options = {operation},
       .label = [](const Fields& params) { return params.text("operation"); },
       .footprint = precision_footprint,
       .work = precision_work,
       .make_job = make_precision_job});
}

}  // namespace hotsoak
