#pragma once

#include "device/device.hpp"

namespace hotsoak::test {

/// A stand-in that leaves its memory, timer and paths to a real CPU device.
class ForwardingDevice : public Device {
 public:
  explicit ForwardingDevice(std::unique_ptr<Device> cpu) : cpu_(std::move(cpu)) {}

  Bytes free_memory() override { return cpu_->free_memory(); }
  Buffer allocate(Bytes size) override { return cpu_->allocate(size); }
  void set_bytes(View target, std::byte value) override { cpu_->set_bytes(target, value); }
  void upload(std::span<const std::byte> source, View target) override {
    cpu_->upload(source, target);
  }
  void download(View source, std::span<std::byte> target) override {
    cpu_->download(source, target);
  }
  Seconds time(const std::function<void()>& enqueue) override { return cpu_->time(enqueue); }
  Paths& paths() override { return cpu_->paths(); }

 protected:
  [[nodiscard]] Device& cpu() const { return *cpu_; }

 private:
  std::unique_ptr<Device> cpu_;
};

}  // namespace hotsoak::test
