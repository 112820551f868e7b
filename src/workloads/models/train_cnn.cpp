#include <fmt/format.h>

#include <algorithm>

#include "workloads/models/architectures.hpp"
#include "workloads/models/mnist.hpp"
#include "workloads/models/training_job.hpp"
#include "workloads/models/training_workload.hpp"

namespace hotsoak {
namespace {

constexpr std::string_view cnn_learning_rate = "1e-4";

Network cnn_network(const Fields& params) { return digit_cnn(params.count("channels")); }

mnist::Images training_set(const std::string& folder) {
  std::optional<mnist::Images> set = mnist::read(folder, "train");
  if (!set)
    throw InputError(fmt::format(
        "there is no train-images-idx3-ubyte in {}; name another --data, or add --download",
        folder));
  return std::move(*set);
}

void append(const mnist::Images& set, std::size_t image, Examples& examples) {
  // The usual normalisation constants of MNIST.
  constexpr float mean = 0.1307F;
  constexpr float deviation = 0.3081F;
  for (const float shade : std::span(set.shades).subspan(image * mnist::pixels, mnist::pixels))
    examples.inputs.push_back(((shade / 255) - mean) / deviation);
  examples.targets.push_back(set.labels[image]);
}

TrainingTask cnn_course(const JobContext& context) {
  const Fields& params = context.params;
  const std::uint64_t seed = derive_seed(context.seed, 3);
  if (params.flag("download"))
    mnist::download(params.text("data"), mnist::archives(), context.progress);
  mnist::Images set =
      params.has("data") ? training_set(params.text("data")) : mnist::generate(seed, 8192);
  auto shuffled = [set = std::move(set), seed](std::size_t first, std::size_t count) {
    const std::size_t size = set.labels.size();
    Examples examples;
    for (std::size_t i = first; i < first + count; ++i)
      append(set, Permutation(size, derive_seed(seed, i / size)).forward(i % size), examples);
    return examples;
  };
  return {.loss = Training::Loss::cross_entropy,
          .optimizer = Training::Optimizer::adamw,
          .usual_learning_rate = parse_real(cnn_learning_rate),
          .examples = std::move(shuffled)};
}

class CnnJob : public TrainingJob {
 public:
  explicit CnnJob(const JobContext& context)
      : TrainingJob(context, cnn_network(context.params), cnn_course(context)) {
    note("data", params().has("data") ? params().text("data") : "generated");
  }

  void conclude() override {
    TrainingJob::conclude();
    if (!params().has("data") || params().count("test_images") == 0) return;
    if (const auto set = mnist::read(params().text("data"), "t10k")) note_accuracy(*set);
  }

 private:
  void note_accuracy(const mnist::Images& set) {
    const std::size_t total = std::min(set.labels.size(), params().count("test_images"));
    const View in = allocate(batch() * mnist::pixels, DType::fp32);
    const View out = allocate(batch() * mnist::classes, DType::fp32);
    const Kernel classify = device().prepare(problem::Infer{.network = &network(),
                                                            .weights = weights(),
                                                            .in = in,
                                                            .out = out,
                                                            .precision = DType::fp32,
                                                            .autocast = false});
    double right = 0;
    for (std::size_t first = 0; first < total; first += batch()) {
      Examples examples;
      for (std::size_t i = first; i < first + batch(); ++i) append(set, i % total, examples);
      upload_values(device(), examples.inputs, in);
      classify.launch();
      const std::vector<float> scores = fetch<float>(out);
      for (std::size_t i = 0; i < std::min(batch(), total - first); ++i) {
        const auto own = std::span(scores).subspan(i * mnist::classes, mnist::classes);
        right += std::ranges::max_element(own) - own.begin() == set.labels[first + i] ? 1 : 0;
      }
      report_progress();
    }
    note("test_images", static_cast<std::int64_t>(total));
    note("test_accuracy", right / static_cast<double>(total));
  }
};

void validate_train_cnn(const Fields& params) {
  if (params.flag("download") && !params.has("data"))
    throw InputError("--download needs --data DIR, the folder to fetch into");
  if (!params.has("data")) return;
  const std::string& folder = params.text("data");
  const auto is_missing = [&](const mnist::Archive& archive) {
    return !mnist::find_file(folder, archive.name);
  };
  if (params.flag("download") && std::ranges::any_of(mnist::archives(), is_missing)) return;
  training_set(folder);
  mnist::read(folder, "t10k");
}

std::string train_cnn_label(const Fields& params) {
  return fmt::format("{}x28x28, {} channels", params.count("batch"), params.count("channels"));
}

}  // namespace

Workload train_cnn_workload() {
  return as_training<cnn_network>(
      {.name = "train-cnn",
       .group = {},
       .summary = "Trains a convolutional network by AdamW on MNIST-format or generated digits",
       .counts = {},
       .check = {},
       .options = training_options(
           {"8", "32", "32", "256"}, cnn_learning_rate,
           {{.name = "channels",
             .help =
                 "Channels of the first convolutions; later ones have two and four times as many",
             .defaults = {"64"},
             .least = 4,
             .most = 1e5},
            {.name = "data",
             .kind = OptionKind::text,
             .help = "Folder of MNIST-format files, plain or gzipped, or torchvision's root",
             .choices = {"DIR"}},
            {.name = "download", .kind = OptionKind::flag, .help = "Fetch MNIST into that folder"},
            {.name = "test_images",
             .help = "How many of the data's test images to classify after training",
             .defaults = {"10000"},
             .least = 0}}),
       .validate = validate_train_cnn,
       .label = train_cnn_label,
       .make_job = make_job<CnnJob>});
}

}  // namespace hotsoak
