#include "workloads/language/serving_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "workloads/models/counting.hpp"

namespace hotsoak::language {
namespace {

/// What the check in fp64 may cost, which is a few seconds of a server's cores.
constexpr double most_checked_operations = 1e12;
constexpr std::size_t fewest_checked_positions = 16;

Source source_of(std::span<const double> values) {
  return [values](std::size_t first, std::span<double> part) {
    std::ranges::copy(values.subspan(first, part.size()), part.begin());
  };
}

template <class Element>
Scratch copy_to(Device& device, std::span<const Element> values, DType type) {
  Scratch array = allocate_array(device, values.size_bytes() / size_of(type), type);
  device.upload(std::as_bytes(values), array.view);
  return array;
}

}  // namespace

Serving::Serving(const Fields& params)
    : shape(shape_of(params)),
      batch(params.count("batch")),
      prompt(params.count("context")),
      steps(params.has("new_tokens") ? params.count("new_tokens") : 0) {}

Bytes Serving::read_in_step(DType type) const {
  const std::size_t only_looked_up = shape.ties_embeddings ? 0 : shape.vocabulary * shape.width;
  const double cached_tokens =
      static_cast<double>(batch) * static_cast<double>(prompt + length() + 1) / 2;
  return Bytes::from((static_cast<double>(parameters_of(network(1)) - only_looked_up) +
                      (cached_tokens * static_cast<double>(shape.layers * entry()))) *
                     static_cast<double>(size_of(type)));
}

std::vector<std::int64_t> Serving::checked_positions() const {
  const auto affordable = static_cast<std::size_t>(
      most_checked_operations / forward_operations(network(1)) / static_cast<double>(distinct()));
  const std::size_t count = std::min(std::max(affordable, fewest_checked_positions), prompt);
  std::vector<std::int64_t> positions;
  for (std::size_t i = 0; i + 1 < count; ++i)
    positions.push_back(static_cast<std::int64_t>(i * (prompt - 1) / (count - 1)));
  for (std::size_t position = prompt - 1; position < length(); ++position)
    positions.push_back(static_cast<std::int64_t>(position));
  return positions;
}

ServingJob::ServingJob(const JobContext& context)
    : ModelJob(context, Serving(context.params).network(1)), sizes_(params()) {
  const std::size_t row = sizes_.length() + 1;
  tokens_ = allocate(batch() * row, DType::i64);
  std::vector<std::int64_t> prompts(tokens_.count);
  for (std::size_t i = 0; i < prompts.size(); ++i) {
    const Position at = position_of((i % row * 2) + (i / row % 2));
    if (i % row < sizes_.prompt)
      prompts[i] = static_cast<std::int64_t>(random_bits(seed(1), at) % sizes_.shape.vocabulary);
  }
  device().upload(std::as_bytes(std::span(prompts)), tokens_);

  const std::size_t cached = sizes_.shape.layers * batch() * sizes_.length() * sizes_.entry();
  set_output(
      allocate(cached + ((1 + sizes_.steps) * batch() * sizes_.shape.vocabulary), precision()));
  cache_ = output().slice(0, cached);
  logits_ = output().slice(cached, output().count - cached);
  poison(output());
  add_kernel(problem::Generate{.network = &network(),
                               .weights = weight_reader(),
                               .tokens = tokens_,
                               .cache = cache_,
                               .out = logits_,
                               .batch = batch(),
                               .prompt = sizes_.prompt,
                               .steps = sizes_.steps});
  for (const auto& [key, value] : model_details(params())) note(key, value);
  // Each device serves its own requests.
  note("adds_up", true);
  if (sizes_.steps > 0) note_if_cached(sizes_.read_in_step(precision()));
}

/// Decoding starts from what the prefill left. A bit that flips there stays, and its digest shows
/// it.
void ServingJob::restore() {
  const std::size_t of_prefill = batch() * sizes_.shape.vocabulary;
  poison(sizes_.steps == 0 ? output() : logits_.slice(of_prefill, logits_.count - of_prefill));
}

std::string ServingJob::status() const {
  return status_in("tokens/s", sizes_.steps > 0 ? sizes_.steps : sizes_.prompt);
}

View ServingJob::logits_of(std::size_t step, std::size_t sequence) const {
  return logits_.slice(((step * batch()) + sequence) * sizes_.shape.vocabulary,
                       sizes_.shape.vocabulary);
}

std::vector<std::int64_t> ServingJob::tokens_of(std::size_t sequence) const {
  return fetch<std::int64_t>(tokens_.slice(sequence * (sizes_.length() + 1), sizes_.length() + 1));
}

std::vector<std::byte> ServingJob::fetch_cache() const {
  const std::size_t each = sizes_.length() * sizes_.entry();
  const std::size_t bytes = sizes_.distinct() * each * size_of(precision());
  std::vector<std::byte> cache(sizes_.shape.layers * bytes);
  for (std::size_t layer = 0; layer < sizes_.shape.layers; ++layer)
    device().download(cache_.slice(layer * batch() * each, sizes_.distinct() * each),
                      std::span(cache).subspan(layer * bytes, bytes));
  return cache;
}

ServingJob::Answer ServingJob::answer_in_fp64(std::span<const std::int64_t> positions,
                                              std::span<const std::byte> cache) const {
  std::vector<std::int64_t> tokens;
  for (std::size_t sequence = 0; sequence < sizes_.distinct(); ++sequence) {
    const std::vector<std::int64_t> all = tokens_of(sequence);
    for (const std::int64_t position : positions)
      tokens.push_back(all[static_cast<std::size_t>(position)]);
  }
  const std::unique_ptr<Device> cpu = open_reference();
  const std::array in{copy_to(*cpu, positions, DType::i64),
                      copy_to<std::int64_t>(*cpu, tokens, DType::i64),
                      copy_to(*cpu, cache, precision())};
  const Scratch entries =
      allocate_array(*cpu, sizes_.shape.layers * tokens.size() * sizes_.entry(), DType::fp64);
  const Scratch logits = allocate_array(
      *cpu, sizes_.distinct() * (1 + sizes_.steps) * sizes_.shape.vocabulary, DType::fp64);
  cpu->prepare(problem::Rescore{.network = &network(),
                                .weights = weight_reader(),
                                .positions = in[0].view,
                                .tokens = in[1].view,
                                .cache = in[2].view,
                                .entries = entries.view,
                                .out = logits.view})
      .launch();
  return {.entries = read(stored_on(*cpu, entries.view), 0, entries.view.count),
          .logits = read(stored_on(*cpu, logits.view), 0, logits.view.count)};
}

void ServingJob::check_greedy(std::size_t sequence) const {
  const std::vector<std::int64_t> tokens = tokens_of(sequence);
  checker().in_pieces(
      1 + sizes_.steps, Checker::piece, [&](std::size_t step, std::size_t /*next*/) {
        const std::vector<double> logits =
            read(stored(logits_of(step, sequence)), 0, sizes_.shape.vocabulary);
        const auto token = static_cast<std::size_t>(tokens[sizes_.prompt + step]);
        if (!std::ranges::all_of(logits, [](double logit) { return std::isfinite(logit); }))
          throw inaccuracy(fmt::format("a logit of new token {} of sequence {} is not finite",
                                       step + 1, sequence + 1));
        if (token >= logits.size() || logits[token] != std::ranges::max(logits))
          throw CaseError(Outcome::wrong,
                          fmt::format("new token {} of sequence {} does not have the largest logit",
                                      step + 1, sequence + 1));
      });
}

void ServingJob::check_entries(std::span<const std::int64_t> positions,
                               std::span<const std::byte> cache, std::span<const double> right) {
  const std::size_t width = sizes_.shape.head_width;
  const std::size_t bytes = width * size_of(precision());
  std::vector<double> found(right.size());
  for (std::size_t row = 0; row < found.size() / width; ++row) {
    const std::size_t place = (row / positions.size() * sizes_.length()) +
                              static_cast<std::size_t>(positions[row % positions.size()]);
    decode(precision(), cache.subspan(place * bytes, bytes),
           std::span(found).subspan(row * width, width));
  }
  // A layer at a time, so that one layer's error is not lost among the others.
  const std::size_t each = found.size() / sizes_.shape.layers;
  for (std::size_t first = 0; first < found.size(); first += each)
    require_near("cache", source_of(std::span(found).subspan(first, each)),
                 source_of(right.subspan(first, each)), each, output_limit(precision()));
}

void ServingJob::check_logits(std::size_t sequence, std::span<const double> right) {
  const std::size_t twin = sequence % sizes_.distinct();
  const std::size_t size = sizes_.shape.vocabulary;
  // Rounding can break a near tie otherwise than in the twin, and the texts then go different ways.
  const std::vector<std::int64_t> own = tokens_of(sequence);
  const auto shared =
      static_cast<std::size_t>(std::ranges::mismatch(own, tokens_of(twin)).in1 - own.begin());
  if (shared < sizes_.prompt) throw CaseError(Outcome::wrong, "a prompt changed in memory");
  for (std::size_t step = 0; step <= sizes_.steps && sizes_.prompt + step <= shared; ++step)
    require_near("logits", stored(logits_of(step, sequence)),
                 source_of(right.subspan(((twin * (1 + sizes_.steps)) + step) * size, size)), size,
                 output_limit(precision()));
}

void ServingJob::check_result() {
  for (std::size_t sequence = 0; sequence < batch(); ++sequence) check_greedy(sequence);
  const std::vector<std::int64_t> positions = sizes_.checked_positions();
  const std::vector<std::byte> cache = fetch_cache();
  const Answer right = answer_in_fp64(positions, cache);
  check_entries(positions, cache, right.entries);
  for (std::size_t sequence = 0; sequence < batch(); ++sequence)
    check_logits(sequence, right.logits);
  note("positions_checked", static_cast<std::int64_t>(positions.size()));
  if (params().has("save_outputs")) save_outputs();
  // Reset the peak. On a CPU, it includes the memory that the reference run used.
  static_cast<void>(device().take_peak_memory());
}

void ServingJob::save_outputs() const {
  std::vector<double> tokens;
  std::vector<double> logits;
  for (std::size_t sequence = 0; sequence < sizes_.distinct(); ++sequence) {
    for (const std::int64_t token : tokens_of(sequence))
      tokens.push_back(static_cast<double>(token));
    for (std::size_t step = 0; step <= sizes_.steps; ++step)
      std::ranges::copy(read(stored(logits_of(step, sequence)), 0, sizes_.shape.vocabulary),
                        std::back_inserter(logits));
  }
  save_arrays(
      fmt::format("{}-{}-layers-{}+{}", params().has("model") ? params().text("model") : "weights",
                  sizes_.shape.layers, shape_label(params(), {"batch", "context"}), sizes_.steps),
      std::array{
          NamedArray{"tokens", {sizes_.distinct(), sizes_.length() + 1}, tokens},
          NamedArray{
              "logits", {sizes_.distinct(), 1 + sizes_.steps, sizes_.shape.vocabulary}, logits}});
}

}  // namespace hotsoak::language
