# The tests that `./dev test --quick` leaves out, as GoogleTest filters. A test belongs here if it takes
# several seconds. One that is no GoogleTest gets the label `slow` where it is added.
set(slow_tests
  # Whole profiles and real models.
  Conformance.* Check.WithNoArguments* Devices.EightGpus* Models/EveryModel.* Models.* ModelCommands.*
  TorchBackEnd.* Mnist.TrainingOnFiles* Gpubench.WithNoGpu* Gpubench.TheCpuTests* GpuBenchmark.*Diagnos*
  Faults/Injected.* Past/Limits.*/JsonSize Past/Limits.*/Prefixes
  Sdc.* Sdc/* Replay.* Screen.PassesOn* Products.* Profiles.* Flips/* StepReplay.* FusedAttention.* NewData.*
  Serve.* Team.* TrainLlm.* Checkpoints.* ScaledAttention.* LanguageOnGpus.* QuantizedProducts.*
  # Slurm, ReFrame, MPI and fio.
  Slurm.* Deploy.Reframe* Ranks.* Pairs.* Groups.* Namespaces.* SharedHost.* Disk.* FullDisk.*
  # Long simulations: many nodes in turn, or several GPUs and their links.
  Links.* Links/EachWay.* Nic.* Collectives.* Stragglers.* Transfer.* Doctor.* Preflight.* Speed.*Known* Burn.* Pulse.* Telemetry.*
  Hip.* TorchHammerOnGpus.* Simulated/EveryFault.* Machines/* Expect.* Evidence.* AmdMachines.*
  Story.* HealthCheckScript.* Health.FindsEach* Health.Passes* Health.Sees* Brief.EveryCommand*
  # Waiting for a deadline, a pause or a kill.
  Faults/OneGpu.*/hang Faults.AHang* Faults.ADriver* Faults.ASlowStart* Faults.AWrong*
  SilentDriver.* Prolog.* TimeLimit.* Supervisor.* Suspended.* Workers.* Worker.Stopped* NoMemoryLeft.* RandomKills.*)
list(JOIN slow_tests : slow_tests)

# Those of them that need the cores to themselves. Simulated ports run in real time, so another test's
# load would make a healthy one look slow. So do ranks whose speed a test judges.
set(lone_tests "Nic.*:Hip.AnAdapter*:TrainLlm.Four*:TrainLlm.ARank*:Pairs.FaultsAreCaught*")
