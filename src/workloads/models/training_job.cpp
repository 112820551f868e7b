#include "workloads/models/training_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace hotsoak {
namespace {

constexpr std::size_t steps_to_learn = 20;

/// Limits on the relative L2 error. A gradient's limit is far larger, because rounding can flip a
/// ReLU or change which value a pool picks. In fp32, fp16 and bf16, a healthy Xeon and H100 gave at
/// most 1.1e-6, 0.0008 and 0.007 for the logits, and 1e-6, 0.09 and 0.13 for the gradient.
struct Limits {
  double logits, gradient;
};

Limits limits_of(DType precision) {
  if (precision == DType::fp64) return {.logits = 1e-6, .gradient = 1e-6};
  if (precision == DType::fp32) return {.logits = 1e-4, .gradient = 0.03};
  if (precision == DType::bf16) return {.logits = 0.05, .gradient = 0.5};
  return {.logits = 0.01, .gradient = 0.3};
}

/// With dropout off, no update and no other members.
Training without_learning(Training rule) {
  rule.optimizer = Training::Optimizer::none;
  rule.drops_out = false;
  rule.data_parallel = nullptr;
  return rule;
}

}  // namespace

TrainingJob::TrainingJob(const JobContext& context, Network network, TrainingTask task)
    : ModelJob(context, std::move(network)),
      task_(std::move(task)),
      replicas_(team().size() == 1 ? nullptr
                                   : std::make_unique<Replicas>(context, checker(),
                                                                this->network().weight_elements())),
      rule_{.loss = task_.loss,
            .optimizer = task_.optimizer,
            .learning_rate = params().real("learning_rate"),
            .precision = precision(),
            .seed = seed(2),
            .partners = replicas_ ? std::span<const DeviceInfo>() : partners(),
            .skipped = allocate(1, DType::fp32),
            .data_parallel = replicas_ ? &replicas_->data_parallel() : nullptr},
      arrays_(allocate_batch(device(), this->network(), batch())) {
  load_weights();
  set_output(allocate(checked_outputs() + weights().count, DType::fp32));
  poison(output());
  zero(rule_.skipped);
  differentiate(device(), weights(), rule_, output());
  // Find any earlier failure now. Joining the all-reduce waits for all members, and would hang.
  team().barrier();
  Kernel step = device().prepare(step_of(rule_, weights(), arrays_));
  write_back_ = step.write_back;
  step_times_ = step.step_times;
  if (!step.checkpointing)
    throw CaseError(Outcome::unsupported, "this back end has no checkpoints");
  const std::uint64_t kind = std::hash<std::string>()(
      fmt::format("{} {} {}", device_info().model, device_info().cores, step.implementation));
  replay_ = std::make_unique<StepReplay>(device(), team(), kind, *step.checkpointing, rule_.seed,
                                         [this](std::size_t number) {
                                           load_step(number);
                                           launch_kernel(0);
                                           report_progress();
                                           return latest_digests();
                                         });
  if (device_info().is_gpu()) replay_->doubt_library();
  add_kernel(std::move(step));
}

TrainingJob::Batch TrainingJob::allocate_batch(Device& target, const Network& shape,
                                               std::size_t samples) const {
  const Extents& outputs = shape.output();
  const bool has_classes = task_.loss == Training::Loss::cross_entropy;
  return {.in = allocate_array(target, samples * elements_in(shape.input),
                               network().takes_tokens() ? DType::i64 : DType::fp32),
          .targets = allocate_array(
              target, samples * elements_in(outputs) / (has_classes ? outputs.back() : 1),
              has_classes ? DType::i64 : DType::fp32),
          .loss = allocate_array(target, 1, DType::fp32)};
}

problem::TrainStep TrainingJob::step_of(const Training& rule, View from,
                                        const Batch& arrays) const {
  return {.network = &network(),
          .training = &rule,
          .weights = from,
          .in = arrays.in.view,
          .targets = arrays.targets.view,
          .loss = arrays.loss.view,
          .out = {},
          .gradient = {}};
}

void TrainingJob::load(Device& target, const Batch& arrays, std::size_t first) const {
  // Shorter sequences are cut from the same stream.
  const std::size_t each = elements_in(network().input);
  const Examples examples = task_.examples(first, (arrays.in.view.count + each - 1) / each);
  upload_values(target, std::span(examples.inputs).first(arrays.in.view.count), arrays.in.view);
  upload_values(target, std::span(examples.targets).first(arrays.targets.view.count),
                arrays.targets.view);
}

std::size_t TrainingJob::first_of_step(std::size_t step) const {
  return task_.has_one_batch ? 0 : ((step * team().size()) + team().rank()) * batch();
}

const Network& TrainingJob::checked_network() const {
  return task_.checked_network ? *task_.checked_network : network();
}

/// Enough for every GPU that shares a batch to compute one.
std::size_t TrainingJob::checked_samples() const {
  return std::max<std::size_t>(2, 1 + rule_.partners.size());
}

std::size_t TrainingJob::checked_outputs() const {
  return checked_samples() * elements_in(checked_network().output());
}

void TrainingJob::differentiate(Device& target, View from, const Training& rule,
                                View result) const {
  const Batch arrays = allocate_batch(target, checked_network(), checked_samples());
  load(target, arrays, 0);
  const Training fixed = without_learning(rule);
  problem::TrainStep step = step_of(fixed, from, arrays);
  step.network = &checked_network();
  step.out = result.slice(0, checked_outputs());
  step.gradient = result.slice(checked_outputs(), from.count);
  target.prepare(step).launch();
  report_progress();
}

void TrainingJob::load_step(std::size_t step) const {
  if (step == 0 || !task_.has_one_batch) load(device(), arrays_, first_of_step(step));
  poison(arrays_.loss.view);
}

void TrainingJob::restore() {
  load_step(steps_);
  steps_in_sample_ = 0;
}

Bytes TrainingJob::held_for_checks() const {
  return {weights().bytes() + output().bytes() + replay_->footprint().count +
          (replicas_ ? replicas_->footprint().count : 0)};
}

void TrainingJob::launch(std::size_t /*step*/) {
  if (replicas_) {
    replicas_->take_step([&] { launch_kernel(0); });
  } else {
    launch_kernel(0);
  }
  ++steps_;
  ++steps_in_sample_;
}

void TrainingJob::compare_with_fp64() {
  const std::unique_ptr<Device> cpu = open_reference();
  const Scratch own_weights = allocate_array(*cpu, weights().count, DType::fp32);
  const Scratch right = allocate_array(*cpu, output().count, DType::fp32);
  put_weights(*cpu, own_weights.view);
  differentiate(*cpu, own_weights.view, {.loss = task_.loss, .precision = DType::fp64}, right.view);
  const auto compare = [&](const char* name, std::size_t first, std::size_t count, double limit) {
    require_near(name, stored(output().slice(first, count)),
                 stored_on(*cpu, right.view.slice(first, count)), count, limit);
  };
  compare("logits", 0, checked_outputs(), limits_of(precision()).logits);
  compare("gradient", checked_outputs(), weights().count,
          task_.gradient_limit_factor * limits_of(precision()).gradient);
}

void TrainingJob::check_result() {
  try {
    compare_with_fp64();
  } catch (const CaseError& error) {
    if (error.outcome() != Outcome::wrong) throw;
    throw wrong_on_ranks(team(), {team().rank()}, error.what());
  }
  // Reset the peak. On a CPU, it includes the memory that the reference run used.
  static_cast<void>(device().take_peak_memory());
}

float TrainingJob::read_loss() const { return fetch<float>(arrays_.loss.view).front(); }

StepDigests TrainingJob::latest_digests() const {
  StepDigests digests = replicas_ ? replicas_->digests() : StepDigests();
  digests.own += std::bit_cast<std::uint32_t>(read_loss());
  return digests;
}

CaseError TrainingJob::failure_to_learn(const std::string& what) const {
  if (steps_ < 2 || rule_.learning_rate == task_.usual_learning_rate) return inaccuracy(what);
  return {Outcome::not_run,
          fmt::format("{}, which a learning_rate of {:g} may explain; try the default", what,
                      rule_.learning_rate)};
}

void TrainingJob::stop_at_lost_loss() {
  // One member's bad gradient ruins the next loss of all, and only the replay shows whose it was.
  if (replicas_) replay_->finish();
  const std::vector<float> losses = team().gather_values(loss_);
  if (!team().leads()) team().await_dismissal();
  std::vector<std::size_t> ranks;
  for (std::size_t rank = 0; rank < losses.size(); ++rank) {
    if (!std::isfinite(losses[rank])) ranks.push_back(rank);
  }
  const CaseError error =
      failure_to_learn(fmt::format("the loss of step {} is {}", steps_, losses[ranks.front()]));
  if (error.outcome() != Outcome::wrong || ranks.size() == losses.size()) throw CaseError(error);
  throw wrong_on_ranks(team(), ranks, error.what());
}

void TrainingJob::check_sample() {
  loss_ = read_loss();
  if (team().any(!std::isfinite(loss_))) stop_at_lost_loss();
  const bool was_skipped = fetch<float>(rule_.skipped).front() != 0;
  skipped_ += was_skipped ? 1 : 0;
  // Some skipped steps are normal: a few while the loss scale is found, then one in 2000.
  if (team().leads() && skipped_ > 16 + (steps_ / 500))
    throw failure_to_learn(
        fmt::format("the gradient was not finite in {} of {} steps", skipped_, steps_));
  if (!details().has("first_loss")) note("first_loss", double{loss_});
  // `--inject slow` takes several steps on one batch, which a replay would not.
  if (steps_in_sample_ > 1) replay_->give_up("a sample had several steps");
  const StepDigests digests = latest_digests();
  if (replicas_) replicas_->gather_times(step_times_());
  replay_->add_step(digests);
  // After the replay, which names a member whose gradient was wrong.
  if (replicas_ && !team().any(was_skipped)) replicas_->check_first_sum();
  if (steps_ > 1) return;
  note("steps_replayed", replay_->obstacle().empty());
  if (!replay_->obstacle().empty()) note("steps_not_checked", replay_->obstacle());
}

void TrainingJob::sample_counted(Seconds time) {
  ModelJob::sample_counted(time);
  if (replicas_) replicas_->count_step();
}

std::vector<Replica> TrainingJob::replicas() const {
  return replicas_ ? replicas_->members() : std::vector<Replica>();
}

double TrainingJob::latest_loss() const {
  const Training rule = without_learning(rule_);
  const Kernel score = device().prepare(step_of(rule, weights(), arrays_));
  // Enough samples for the learning to show above the random differences between batches.
  const std::size_t samples = network().takes_tokens() ? 4 : 64;
  const std::size_t batches =
      task_.has_one_batch ? 1 : std::min(steps_, (samples + batch() - 1) / batch());
  double sum = 0;
  for (std::size_t step = steps_ - batches; step < steps_; ++step) {
    load(device(), arrays_, first_of_step(step));
    poison(arrays_.loss.view);
    score.launch();
    sum += read_loss();
    report_progress();
  }
  return sum / static_cast<double>(batches);
}

void TrainingJob::conclude() {
  replay_->finish();
  if (!team().leads()) return;
  ModelJob::conclude();
  note("last_loss", double{loss_});
  note("skipped_steps", static_cast<std::int64_t>(skipped_));
  note("steps", static_cast<std::int64_t>(steps_));
  // The same batches before and after, since one step's loss says little about another's.
  const double before = steps_ < steps_to_learn ? 0 : latest_loss();
  write_back_();
  if (steps_ < steps_to_learn) return;
  const double after = latest_loss();
  if (std::isnan(before - after) || after >= before) {
    throw failure_to_learn(
        fmt::format("the loss did not fall in {} steps: on the latest batches it went "
                    "from {:.7g} to {:.7g}",
                    steps_, before, after));
  }
  note("loss_fell_by", before - after);
}

std::string TrainingJob::status() const {
  return fmt::format("step {}, loss {:.4f}, {}", steps_, loss_, ModelJob::status());
}

}  // namespace hotsoak
