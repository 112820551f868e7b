#pragma once

#include <memory>

#include "device/network.hpp"
#include "workloads/job.hpp"
#include "workloads/models/safetensors.hpp"
#include "workloads/stored.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {

/// A Workload with what all models have in common filled in.
Workload as_model(Workload workload);

/// Why LibTorch cannot run on the device; empty if it can.
std::string torch_obstacle(const DeviceInfo& device);

/// The limit on the relative L2 error of a network's output. Healthy devices reach about 8e-7 in
/// fp32, 0.002 in fp16 and 0.015 in bf16.
double output_limit(DType precision);

/// What training and inference share: a network, its weights, and the CPU that it is checked
/// against.
class ModelJob : public Job {
 public:
  void conclude() override;
  void sample_counted(Seconds time) override { latest_time_ = time; }
  [[nodiscard]] std::string status() const override { return status_in("samples/s", 1); }

 protected:
  ModelJob(const JobContext& context, Network network, std::size_t batch, DType precision);
  /// Uses the precision in the parameters, or its fallback.
  ModelJob(const JobContext& context, Network network);

  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] std::size_t batch() const { return batch_; }
  [[nodiscard]] DType precision() const { return precision_; }
  /// All the weights on the device, in fp32, once `load_weights` has put them there.
  [[nodiscard]] View weights() const { return weights_; }
  void load_weights();
  /// Gives the weights that the case starts from, seeded or from a file.
  [[nodiscard]] WeightReader weight_reader() const;

  /// The latest rate, in a unit of which each of the batch's samples has `per_sample`.
  [[nodiscard]] std::string status_in(std::string_view unit, std::size_t per_sample) const;

  /// The arrays that only the checks need, which do not count towards the peak of memory.
  [[nodiscard]] virtual Bytes held_for_checks() const { return {weights_.bytes()}; }

  /// Writes them to any device.
  void put_weights(Device& target, View weights) const;
  /// The same back end on the CPU.
  [[nodiscard]] std::unique_ptr<Device> open_reference() const;

  /// The error for an answer that is too far off. In a half type, a user's checkpoint can overflow
  /// or magnify rounding on a healthy device, so the device is then not blamed.
  [[nodiscard]] CaseError inaccuracy(const std::string& what) const;
  /// Throws that unless the relative L2 error is within `limit`; notes the worst as
  /// `NAME_error`.
  void require_near(const std::string& name, const Source& got, const Source& expected,
                    std::size_t count, double limit);
  /// Writes the arrays for `--save-outputs`, to a file whose name starts with `model`.
  void save_arrays(const std::string& model, std::span<const NamedArray> arrays) const;

 private:
  Network network_;
  std::size_t batch_;
  DType precision_;
  View weights_;
  Seconds latest_time_{};
  mutable Bytes peak_memory_{};
};

/// Uploads real numbers, or whole ones to an i64 array.
void upload_values(Device& device, std::span<const float> values, View target);

}  // namespace hotsoak
