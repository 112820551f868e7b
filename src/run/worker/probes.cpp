#include "run/worker/probes.hpp"

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "device/backend.hpp"
#include "device/endpoint.hpp"
#include "device/plugin.hpp"
#include "model/case_error.hpp"
#include "model/device_id.hpp"
#include "platform/channel.hpp"
#include "platform/file_cleanup.hpp"
#include "platform/openmp_files.hpp"
#include "run/worker/gpu_sensors.hpp"
#include "sensors/host_sensor.hpp"
#include "sensors/log/kernel_log.hpp"
#include "sensors/sensors.hpp"

// Each device has a thread of its own here, so that one that blocks does not silence the others.
namespace hotsoak {
namespace {

/// Takes and sends one reading, which was asked for if the argument is true. Returns how long to
/// wait for the next.
using Look = std::function<Seconds(bool)>;

Look look_at_device(const DeviceInfo& device, Seconds interval, SharedChannel& channel) {
  // A device without sensors still answers, so that nothing waits for it.
  Sensor sensor = [](bool /*thorough*/) { return Reading{}; };
  try {
    sensor = open_sensor_of(device);
  } catch (const Unavailable&) {
    interval = std::chrono::hours(1);
  }
  return [=, &channel, clock = Stopwatch(), since_thorough = Stopwatch()](bool requested) mutable {
    const bool thorough = requested || since_thorough.elapsed() >= Seconds(1);
    if (thorough) since_thorough.restart();
    const Seconds time = clock.elapsed();
    Reading reading = read_sensor_of(device, sensor, thorough);
    reading.time = time;
    reading.requested = requested;
    channel.send(reading);
    return interval;
  };
}

Look look_at_host(const Inventory& earlier, SharedChannel& channel) {
  return [&channel, sensor = std::make_shared<HostSensor>(SystemFiles(), earlier)](bool requested) {
    const Stopwatch cost;
    channel.send(message::HostReading{.seen = sensor->read(), .requested = requested});
    // An adapter's firmware answers each counter, and the CPU's cases must not feel that.
    return std::clamp(50 * cost.elapsed(), Seconds(1), Seconds(10));
  };
}

/// Apart from the host's parts, since an adapter that has stopped can block their reading.
Look look_at_log(const Inventory& earlier, SharedChannel& channel) {
  return [&channel, log = std::make_shared<KernelLog>(
                        SystemFiles(), facts_in<HostFacts>(earlier.facts))](bool requested) {
    message::HostReading reading{.seen = {}, .requested = requested};
    log->read_into(reading.seen, requested);
    channel.send(reading);
    return Seconds(1);
  };
}

class SensorThread {
 public:
  explicit SensorThread(std::function<Look()> open)
      : thread_([this, open = std::move(open)](const std::stop_token& stop) {
          const Look look = open();
          for (bool requested = true; !stop.stop_requested();)
            requested = wait_for_poll(look(requested), stop);
        }) {}

  void poll() {
    const std::scoped_lock lock(guard_);
    polled_ = true;
    wake_.notify_one();
  }

 private:
  bool wait_for_poll(Seconds longest, const std::stop_token& stop) {
    std::unique_lock lock(guard_);
    wake_.wait_for(lock, stop, longest, [&] { return polled_; });
    return std::exchange(polled_, false);
  }

  std::mutex guard_;
  std::condition_variable_any wake_;
  bool polled_ = false;
  std::jthread thread_;
};

}  // namespace

void discover_gpus() {
  Channel channel = Channel::inherited();
  const std::string plugin =
      std::get<message::LoadPlugin>(channel.receive().value_or(message::LoadPlugin{})).name;
  try {
    const FileCleanup cleanup(openmp_files(plugin));
    const Backend& backend = load_backend(plugin);
    channel.send(message::Heartbeat{.step = "listing the GPUs"});
    channel.send(backend.discover());
    // Holds the driver open until the next process has it.
    channel.receive();
  } catch (const Unavailable& error) {
    const bool built = has_plugin(plugin);
    channel.send(DriverReport{
        .state = built ? DriverState::plugin_does_not_load : DriverState::plugin_not_built,
        .detail = error.what()});
  }
}

void describe_gpus() {
  SharedChannel channel;
  const message::Watch watch = channel.receive_watch();
  std::vector<std::jthread> threads;
  threads.reserve(watch.devices.size() + 1);
  threads.emplace_back([&] { channel.send(try_gpu_files(watch.unlisted)); });
  for (const DeviceInfo& gpu : watch.devices) {
    threads.emplace_back([&] {
      try {
        channel.send(gpu_facts_of(gpu, open_sensor_of(gpu)(true)));
      } catch (const Unavailable& error) {
        channel.send(
            message::GpuFacts{.device = gpu.name, .facts = {{"telemetry_error", error.what()}}});
      }
    });
  }
  channel.send(find_lost_gpus());
  // Holds the driver open until the run is over.
  channel.receive();
}

void try_ports() {
  Channel channel = Channel::inherited();
  auto asked = std::get<message::Ports>(channel.receive().value_or(message::Ports{}));
  const auto obstacle_to = [](const Port& port, DeviceKind memory) -> std::string {
    try {
      open_endpoint(port.name, memory);
    } catch (const Unavailable& error) {
      return error.what();
    } catch (const CaseError& error) {
      // Any other error may be the adapter's, and the port's case must report it.
      if (error.outcome() == Outcome::unsupported) return error.what();
    }
    return "";
  };
  // What holds for one GPU holds for all, and starting its runtime is slow.
  std::optional<std::string> gpu_obstacle;
  for (Port& port : asked.ports) {
    if (port.is_usable()) port.obstacle = obstacle_to(port, DeviceKind::cpu);
    if (port.gpu.empty() || !port.obstacle_for(true).empty()) continue;
    if (!gpu_obstacle) gpu_obstacle = obstacle_to(port, kind_named(port.gpu));
    port.gpu_obstacle = *gpu_obstacle;
  }
  channel.send(asked);
}

void monitor_devices() {
  SharedChannel channel;
  const message::Watch watch = channel.receive_watch();
  std::map<std::string, SensorThread> watchers;
  for (const DeviceInfo& device : watch.devices)
    watchers.try_emplace(device.name,
                         [&] { return look_at_device(device, watch.interval, channel); });
  watchers.try_emplace("", [&] { return look_at_host(watch.host, channel); });
  SensorThread log([&] { return look_at_log(watch.host, channel); });
  while (const auto received = channel.receive()) {
    const std::string& device = std::get<message::Poll>(*received).device;
    watchers.at(device).poll();
    if (device.empty()) log.poll();
  }
}

}  // namespace hotsoak
