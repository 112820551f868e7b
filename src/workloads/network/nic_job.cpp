#include "workloads/network/nic_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <thread>

#include "base/text.hpp"
#include "platform/system_files.hpp"
#include "platform/topology.hpp"
#include "workloads/links/ends.hpp"
#include "workloads/links/host_memory.hpp"
#include "workloads/links/latency.hpp"
#include "workloads/links/options.hpp"
#include "workloads/network/ring.hpp"
#include "workloads/network/slotted_job.hpp"

namespace hotsoak::network {
namespace {

constexpr std::size_t near_end = 0;
constexpr std::size_t far_end = 1;
constexpr std::size_t probe_bytes = 16;

/// One end's steps. An empty message is a signal.
class Exchange {
 public:
  Exchange(Endpoint& endpoint, std::size_t peer, Seconds patience)
      : endpoint_(&endpoint), peer_(peer), patience_(patience) {}

  void send(std::span<std::byte> data, std::size_t message = 1) {
    move(&Endpoint::send, data, message);
  }
  void receive(std::span<std::byte> data, std::size_t message = 1) {
    move(&Endpoint::receive, data, message);
  }

 private:
  void move(void (Endpoint::*start)(std::size_t, std::span<std::byte>), std::span<std::byte> data,
            std::size_t message) {
    // Enough messages under way to keep a link full, and few enough for any queue.
    constexpr std::size_t window = 256;
    if (data.empty()) (endpoint_->*start)(peer_, data);
    for (std::size_t at = 0; at < data.size(); at += message) {
      (endpoint_->*start)(peer_, data.subspan(at, std::min(message, data.size() - at)));
      if (at / message % window == window - 1) endpoint_->wait(patience_);
    }
    endpoint_->wait(patience_);
  }

  Endpoint* endpoint_;
  std::size_t peer_;
  Seconds patience_;
};

class NicJob : public SlottedJob {
 public:
  explicit NicJob(const JobContext& context)
      : SlottedJob(context, links::moved_bytes(context.params).count / sizeof(float), DType::fp32),
        pattern_(Pattern::uniform(DType::fp32, seed(0))),
        source_(allocate(std::max(slot(0).count, probe_count), DType::fp32)),
        probes_(allocate(probe_count, DType::fp32)),
        message_(params().count("message")) {
    fill(source_, pattern_);
    device().paths().wait();
    const bool is_local = team().size() == 1;
    std::string port = params().text_or_empty("port");
    if (team().ranks() != nullptr) {
      if (team().ranks()->hosts() == 1)
        throw CaseError(Outcome::unsupported, "both ranks are on one host, where MPI uses no port");
      endpoint_ = team().ranks()->endpoint();
    } else if (is_local) {
      find_far_port(port);
    } else {
      port = device_info().ports.at(0).name;
      endpoint_ = open_endpoint(port, device_info().id().kind);
      connect_members(*endpoint_, team(), std::array{1 - team().rank()});
    }
    for (const View array : {source_, probes_, output()})
      endpoint_->pin(array.memory(), device_info().is_gpu());
    add_kernel(Kernel{.launch = {}, .implementation = endpoint_->library()});
    note_path(port);
  }

  void restore() override {
    SlottedJob::restore();
    std::ranges::fill(far_memory_.on_host.memory(), std::byte{0xff});
    out_time_ = back_time_ = {};
    moved_bytes_ = 0;
  }

  void launch(std::size_t pass) override {
    const View arriving = slot(pass);
    const auto near = [&](Exchange far) {
      far.receive({});
      Stopwatch clock;
      far.send(source_.slice(0, arriving.count).memory(), message_);
      far.receive({});
      out_time_ += clock.elapsed();
      clock.restart();
      far.send({});
      far.receive(arriving.memory(), message_);
      back_time_ += clock.elapsed();
      moved_bytes_ += static_cast<double>(arriving.bytes());
    };
    run_both(near, [&](Exchange other) {
      const std::span held = as_far_end(arriving);
      other.send({});
      other.receive(held, message_);
      other.send({});
      other.receive({});
      other.send(held, message_);
    });
  }

  void measure_untimed() override {
    poison(probes_);
    device().paths().wait();
    const auto word = [](std::span<std::byte> all, std::size_t i) {
      return all.subspan(i * probe_bytes, probe_bytes);
    };
    std::vector<Seconds> times;
    const auto near = [&](Exchange far) {
      far.receive({});
      for (std::size_t i = 0; i < links::probe_operations; ++i) {
        const Stopwatch clock;
        far.send(word(source_.memory(), i), probe_bytes);
        far.receive(word(probes_.memory(), i), probe_bytes);
        times.push_back(clock.elapsed() / 2);
      }
      latency_ = links::Latency::of(times);
    };
    run_both(near, [&](Exchange other) {
      const std::span held = far_endpoint_ ? std::span(far_probes_) : probes_.memory();
      std::ranges::fill(far_probes_, std::byte{0xff});
      other.send({});
      for (std::size_t i = 0; i < links::probe_operations; ++i) {
        other.receive(word(held, i), probe_bytes);
        other.send(word(held, i), probe_bytes);
      }
    });
    check_slot(probes_);
  }

  [[nodiscard]] std::vector<double> own_figures() const override {
    const double out = moved_bytes_ / out_time_.count() / 1e9;
    const double back = moved_bytes_ / back_time_.count() / 1e9;
    return {std::min(out, back), latency_.median, latency_.percentile_99, out, back};
  }

  [[nodiscard]] bool is_timed_by_host() const override { return true; }

 private:
  static constexpr std::size_t probe_count = links::probe_operations * probe_bytes / sizeof(float);

  void check_slot(View result) const override {
    checker().compare("word", result.count, stored(result), seeded(pattern_), {});
  }

  /// Where the far end keeps what will arrive in that part of the near end's output.
  [[nodiscard]] std::span<std::byte> as_far_end(View part) const {
    if (!far_endpoint_) return part.memory();
    return far_memory_.on_host.memory().subspan(
        static_cast<std::size_t>(part.address - output().address), part.bytes());
  }

  void run_both(const std::function<void(Exchange)>& near, const std::function<void(Exchange)>& far,
                std::optional<Seconds> patience = std::nullopt) {
    const Seconds longest = patience.value_or(team().timeout());
    if (!team().leads()) {
      far({*endpoint_, near_end, longest});
      return;
    }
    if (!far_endpoint_) {
      near({*endpoint_, far_end, longest});
      return;
    }
    // The first error stands, and ends the other end's wait.
    std::exception_ptr error;
    std::once_flag first;
    const auto run = [&](const std::function<void(Exchange)>& steps, Exchange exchange) {
      try {
        steps(exchange);
      } catch (const std::exception&) {
        std::call_once(first, [&] { error = std::current_exception(); });
        endpoint_->abandon();
        far_endpoint_->abandon();
      }
    };
    std::jthread far_thread([&] {
      bind_thread(far_cpus_);
      run(far, {*far_endpoint_, near_end, longest});
    });
    run(near, {*endpoint_, far_end, longest});
    far_thread.join();
    if (error) std::rethrow_exception(error);
  }

  void connect_to(const std::string& port, const std::string& far_port, Seconds patience) {
    endpoint_ = open_endpoint(port, device_info().id().kind);
    far_endpoint_ = open_endpoint(far_port, DeviceKind::cpu);
    endpoint_->connect(near_end, far_end, far_endpoint_->address());
    far_endpoint_->connect(far_end, near_end, endpoint_->address());
    run_both(
        [](Exchange far) {
          far.send({});
          far.receive({});
        },
        [](Exchange near) {
          near.receive({});
          near.send({});
        },
        patience);
    note("far_port", far_port);
  }

  /// Like ports may be on separate fabrics, and only trying shows that.
  void find_far_port(const std::string& port) {
    // The near end's thread has the first of them.
    far_cpus_ = device_info().cpus;
    if (far_cpus_.size() > 1 && !device_info().is_gpu()) far_cpus_.erase(far_cpus_.begin());
    const Port* known = device_info().find_port(port);
    std::vector<std::string> choices =
        known == nullptr ? std::vector<std::string>() : known->partners;
    choices.push_back(port);
    for (const std::string& choice : choices) {
      try {
        connect_to(port, choice, choice == port ? team().timeout() : Seconds(3));
        break;
      } catch (const CaseError& error) {
        if (choice == port) throw no_path(error.what());
        report_progress();
      }
    }
    const auto node =
        SystemFiles().number(fmt::format("/sys/class/infiniband/{}/device/numa_node",
                                         split(details().text("far_port"), ':').front()));
    const bool is_ours = std::ranges::any_of(device_info().numa_nodes, [&](const NumaNode& any) {
      return node == static_cast<double>(any.number) && any.memory > Bytes{} && !any.cpus.empty();
    });
    far_memory_ = links::place_on_host(
        device(), device_info(), {output().bytes()},
        is_ours ? static_cast<int>(node.value_or(0)) : links::near_node(device_info()), false);
    far_endpoint_->pin(far_memory_.on_host.memory(), false);
  }

  void note_path(const std::string& port) {
    const std::string transport = endpoint_->transport_to(1 - team().rank());
    const std::string far_port = details().text_or_empty("far_port");
    std::string way = fmt::format("through {} of each host", port);
    if (!far_port.empty()) way = fmt::format("from {} to {}", port, far_port);
    if (far_port == port) way = fmt::format("from {} back to itself, so no cable is tested", port);
    if (team().ranks() != nullptr) way = "through ports of its own choice";
    note("transport", transport);
    note("path", fmt::format("{} {}", transport, way));
  }

  Pattern pattern_;
  View source_;
  View probes_;
  std::size_t message_;
  Seconds out_time_{};
  Seconds back_time_{};
  double moved_bytes_ = 0;
  links::Latency latency_;
  links::HostMemory far_memory_;
  std::array<std::byte, probe_count * sizeof(float)> far_probes_{};
  CpuList far_cpus_;
  // After the memory that they use.
  std::unique_ptr<Endpoint> endpoint_;
  std::unique_ptr<Endpoint> far_endpoint_;
};

}  // namespace

std::unique_ptr<Job> make_nic_job(const JobContext& context) {
  return std::make_unique<NicJob>(context);
}

}  // namespace hotsoak::network
