// Which devices a run takes, where their workers run, and what it says when it can have none.

#include <fmt/format.h>

#include "gpus/simulated.hpp"
#include "platform/installation.hpp"
#include "platform/system_files.hpp"
#include "support/cases.hpp"

namespace hotsoak::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> devices_of(const std::string& arguments) {
  Program run(arguments + " --dry-run --json -", simulator("--gpus 3"));
  const Document plan = run.json();
  std::vector<std::string> names;
  for (const Document& device : plan.at("devices")) names.push_back(device.at("name"));
  return names;
}

TEST(Devices, RunTakesTheGpusAndCheckTheCpuToo) {
  EXPECT_THAT(devices_of("run gemm"), ElementsAre("cuda:0", "cuda:1", "cuda:2"));
  EXPECT_THAT(devices_of("check"), ElementsAre("cuda:0", "cuda:1", "cuda:2", "cpu"));
  EXPECT_THAT(devices_of("check --device cuda:2,0,cuda:2"), ElementsAre("cuda:0", "cuda:2"));
  EXPECT_THAT(devices_of("run gemm --device GPU-A001,cpu"), ElementsAre("cuda:1", "cpu"));
}

TEST(Devices, AnAbsentOneStopsTheRunAndANonsenseNameIsBadInput) {
  Program absent("run gemm --device cuda:0,cuda:5", simulator("--gpus 2"));
  EXPECT_EQ(absent.exit_code(), 3);
  EXPECT_THAT(absent.err(), AllOf(HasSubstr("no cuda:5"), HasSubstr("among cuda:0, cuda:1")));
  for (const char* arguments : {"--device cdua:0", "--device GPU-a0", "--cpu-gpu-map 5:0",
                                "--cpu-gpu-map 0-3", "--cpu-list 0"}) {
    EXPECT_EQ(Program(std::string("run gemm ") + arguments, simulator("--gpus 2")).exit_code(), 2)
        << arguments;
  }
}

TEST(Devices, EightGpusAndTheCpuEachGetAVerdict) {
  Program check("check --iterations 2 --json -", simulator("--gpus 8 --fault flip@3"));
  EXPECT_EQ(check.exit_code(), 1);
  EXPECT_THAT(check.err(), HasSubstr("at fault: cuda:3 - "));
  const Document result = check.json();
  EXPECT_GT(result.at("results").size(), 9U * 9U);
  for (const Document& record : result.at("results")) {
    // That fault is in what the GPU computes, and not in what it moves.
    const bool may_pass = record.at("details").contains("path") && record.at("outcome") == "passed";
    EXPECT_EQ(record.at("outcome"),
              record.at("device") == "cuda:3" && !may_pass ? "wrong" : "passed")
        << record;
  }
}

std::string cpus_of_worker(const std::string& options, const std::string& near) {
  const Program run("run heat --duration 1m --verbose " + options, simulator(""),
                    [&](const ScratchFolder& folder) {
                      folder.write("root/sys/bus/pci/devices/0000:10:00.0/local_cpulist", near);
                    });
  run.await("sample 1,");
  return *SystemFiles("/").field(fmt::format("/proc/{}/status", run.worker("cuda:0")),
                                 "Cpus_allowed_list");
}

TEST(Workers, RunNearTheirGpuUnlessToldOtherwise) {
  const std::string first = std::to_string(small_cpu().cpus.front());
  const std::string last = std::to_string(small_cpu().cpus.back());
  const std::string all = format_cpu_list(small_cpu().cpus);
  EXPECT_EQ(cpus_of_worker("", last), last);
  EXPECT_EQ(cpus_of_worker("--cpu-gpu-map 0:" + first, last), first);
  EXPECT_EQ(cpus_of_worker("--no-cpu-affinity", last), all);
  // A GPU on a NUMA node that has no CPUs, or none of ours.
  EXPECT_EQ(cpus_of_worker("", "\n"), all);
  EXPECT_EQ(cpus_of_worker("", "60000"), all);
}

TEST(Workers, StartSamplingTogether) {
  // One GPU hangs while it is being tuned, and the other waits until that is settled.
  Program run("run gemm --iterations 1 --verbose --timeout 3s",
              simulator("--gpus 2 --fault hang@0"));
  EXPECT_THAT(run.err(), testing::ContainsRegex("cuda:0 [^\n]*hung.*cuda:1 [^\n]*sample 1,"));
}

TEST(Workers, AStaggeredOneWaitsItsTurn) {
  const Stopwatch stopwatch;
  Program run("run heat --iterations 1 --stagger 2s --json -", simulator("--gpus 2"));
  EXPECT_THAT(outcomes_of(run.json()), ElementsAre("passed", "passed"));
  EXPECT_GE(stopwatch.elapsed(), Seconds(2));
}

/// `check` fails a node that is to blame. `run` says only that it could not run.
enum class Blame : std::uint8_t { surroundings, node };

void expect_diagnosis(const std::string& prefix, const std::string& cause,
                      const std::function<void(const ScratchFolder&)>& set_up = {},
                      Blame blame = Blame::surroundings) {
  Program doctor("doctor", prefix, set_up);
  EXPECT_EQ(doctor.exit_code(), 3);
  EXPECT_THAT(doctor.out(), AllOf(HasSubstr(cause), HasSubstr("\n1. ")));
  for (const std::string command : {"check", "run gemm", "run gemm --expect-gpus 1"}) {
    SCOPED_TRACE(fmt::format("{}: {}", command, cause));
    Program run(command, prefix, set_up);
    EXPECT_THAT(run.err(), AllOf(HasSubstr(cause), HasSubstr("\n  1. ")));
    if (blame == Blame::node && command == "check") {
      EXPECT_EQ(run.exit_code(), 1);
      EXPECT_THAT(run.out(), AllOf(HasSubstr("at fault: node"), HasSubstr("try: 1. ")));
    } else {
      EXPECT_EQ(run.exit_code(), 3);
      EXPECT_THAT(run.out(), testing::EndsWith("\nINCONCLUSIVE: 1 not_run - no GPU tested\n"));
    }
  }
}

TEST(Doctor, NamesWhatTheDriverLacksAndARunSaysTheSame) {
  expect_diagnosis(simulator("--fault no-driver"), "libcuda.so.1, is missing");
  expect_diagnosis(simulator("--fault old-driver"), "too old: it supports CUDA 11.4");
  expect_diagnosis(simulator("--fault stub"), "the toolkit's stub");
  expect_diagnosis(simulator("--fault mismatch"), "different versions", {}, Blame::node);
  expect_diagnosis(simulator("--fault no-fabric"), "nvidia-fabricmanager", {}, Blame::node);
  expect_diagnosis(simulator("--fault maxwell"), "no kernels for sm_52");
  expect_diagnosis(simulator("env CUDA_VISIBLE_DEVICES="), "CUDA_VISIBLE_DEVICES is ''");
}

void add_card(const ScratchFolder& folder, const char* vendor = "0x10de",
              const char* kind = "0x030200") {
  folder.write("root/sys/bus/pci/devices/0000:17:00.0/vendor", vendor);
  folder.write("root/sys/bus/pci/devices/0000:17:00.0/class", kind);
}

/// With the real CUDA runtime, and no GPU for it to find.
TEST(Doctor, TellsNoDriverFromAContainerWithoutDevices) {
  const std::string hidden = "env CUDA_VISIBLE_DEVICES=";
  expect_diagnosis(
      hidden, "there is no NVIDIA driver", [](const auto& folder) { add_card(folder); },
      Blame::node);
  expect_diagnosis(hidden, "is held by nouveau", [](const auto& folder) {
    add_card(folder);
    folder.write("root/sys/bus/pci/devices/0000:17:00.0/uevent", "DRIVER=nouveau\n");
  });
  expect_diagnosis(hidden, "container was started without", [](const auto& folder) {
    add_card(folder);
    folder.write("root/.dockerenv", "");
    folder.write("root/sys/module/nvidia/version", "580");
  });
  expect_diagnosis(
      hidden, "AMD GPUs", [](const auto& folder) { add_card(folder, "0x1002", "0x120000"); },
      Blame::node);
}

/// A copy of the installation whose CUDA plugin wants a library by another name.
void install_broken_copy(const ScratchFolder& folder) {
  for (const char* part : {"bin", "lib/hotsoak", "share/hotsoak"})
    std::filesystem::create_directories(folder.path() / part);
  std::filesystem::copy(installed_folder("bin/hotsoak"), folder.path() / "bin");
  for (const char* part :
       {"lib/hotsoak/cpu.so", "share/hotsoak/profiles", "share/hotsoak/references"})
    std::filesystem::create_symlink(installed_folder(part), folder.path() / part);
  std::string plugin = folder.read(installed_folder("lib/hotsoak/cuda.so"));
  plugin.replace(plugin.find("libcufft.so"), 8, "libcuXXX");
  folder.write("lib/hotsoak/cuda.so", plugin);
}

TEST(Doctor, NamesAMissingLibraryOrBackEnd) {
  const std::string copy = simulator("sh -c 'exec bin/hotsoak \"$@\"'");
  expect_diagnosis(copy, "libcuXXX.so", install_broken_copy);
  expect_diagnosis(copy, "has no CUDA back end", [](const ScratchFolder& folder) {
    install_broken_copy(folder);
    std::filesystem::remove(folder.path() / "lib/hotsoak/cuda.so");
  });
}

/// Which toolkit's plugin the doctor blames, in a package where only those named are whole.
std::string toolkit_blamed(const std::string& faults, const std::vector<std::string>& whole,
                           const std::string& variables = "") {
  Program doctor("doctor", simulator(faults + " sh -c '" + variables + " exec bin/hotsoak \"$@\"'"),
                 [&](const ScratchFolder& folder) {
                   install_broken_copy(folder);
                   const std::filesystem::path plugins = folder.path() / "lib/hotsoak";
                   for (const std::string toolkit : {"cuda12", "cuda13"}) {
                     std::filesystem::create_directory(plugins / toolkit);
                     std::filesystem::copy(std::ranges::count(whole, toolkit) > 0
                                               ? installed_folder("lib/hotsoak/cuda.so")
                                               : plugins / "cuda.so",
                                           plugins / toolkit);
                   }
                   std::filesystem::remove(plugins / "cuda.so");
                 });
  const std::string said = doctor.out() + doctor.err();
  const std::size_t named = said.find("with cuda1");
  if (named != std::string::npos) return said.substr(named + 5, 6);
  return said.find("Simulated GPU") == std::string::npos ? said : "none";
}

TEST(Doctor, APackageTriesTheToolkitThatSuitsTheNodeFirst) {
  EXPECT_EQ(toolkit_blamed("", {}), "cuda13");
  EXPECT_EQ(toolkit_blamed("--fault cuda12-driver", {}), "cuda12");
  EXPECT_EQ(toolkit_blamed("--fault volta", {}), "cuda12");
  EXPECT_EQ(toolkit_blamed("", {"cuda13"}, "HOTSOAK_CUDA=12"), "cuda12");
  // A new driver also runs the older toolkit, whose libraries PyTorch often brings.
  EXPECT_EQ(toolkit_blamed("", {"cuda12"}), "none");
}

TEST(Doctor, ALibTorchThatDoesNotLoadIsSaidOnceAndFailsNothing) {
  Program doctor(
      "doctor", simulator("sh -c 'exec bin/hotsoak \"$@\"'"), [](const ScratchFolder& folder) {
        install_broken_copy(folder);
        for (const char* plugin : {"lib/hotsoak/cuda.so", "lib/hotsoak/cudnn.so"}) {
          std::filesystem::remove(folder.path() / plugin);
          std::filesystem::create_symlink(installed_folder(plugin), folder.path() / plugin);
        }
        folder.write("lib/hotsoak/torch.so", "no library");
      });
  EXPECT_EQ(doctor.exit_code(), 0) << doctor.out();
  EXPECT_THAT(doctor.out(), AllOf(HasSubstr("none ran: the torch plugin does not load"),
                                  testing::Not(HasSubstr("fp16_conv2d"))));
}

TEST(Doctor, ADisplayAdapterIsNoGpu) {
  const auto with_display = [](const auto& folder) { add_card(folder, "0x1a03", "0x030000"); };
  EXPECT_THAT(Program("doctor", "", with_display).out(), HasSubstr("no GPU hardware"));
  Program run("run fill --iterations 1", "", with_display);
  EXPECT_EQ(run.exit_code(), 0);
  EXPECT_THAT(run.out(),
              AllOf(HasSubstr("display adapters: 0000:17:00.0"), HasSubstr("no GPU tested")));
}

TEST(Doctor, TriesEachLibraryOnEachGpu) {
  Program healthy("doctor", simulator(""));
  EXPECT_EQ(healthy.exit_code(), 0);
  EXPECT_THAT(healthy.out(), testing::ContainsRegex(
                                 "works +cuBLASLt.*works +cuDNN.*works +cuFFT.*works +cuSPARSE"));
  Program sick("doctor", simulator("--gpus 2 --fault no-init@1"));
  EXPECT_EQ(sick.exit_code(), 1);
  EXPECT_THAT(sick.out(), testing::ContainsRegex("cuda:1.*unhealthy +initialising the GPU failed"));
}

}  // namespace
}  // namespace hotsoak::test
