// deploy/health-check.sh in its three roles, under a real slurmd whose nodes have two simulated
// GPUs each.

#include <gmock/gmock.h>

#include "cli/cluster.hpp"

namespace hotsoak::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// Runs the script in a cluster whose slurmd calls the health check in every role. It does its work
/// only if `armed-ROLE-NODE` exists, and the node then has the faults that this file names.
Program with_health_check(const std::string& script) {
  return run_script(R"(
mkdir mocks && ln -s /dev/null gpu0 && ln -s /dev/zero gpu1
echo "Name=gpu File=/proc/1/cwd/gpu[0-1] Flags=nvidia_gpu_env" >gres.conf
for command in scontrol sinfo squeue; do printf '#!/bin/sh\necho $0 >>slurm-calls\n' >mocks/$command; done
echo 'cases: [{workload: gemm, iterations: 6, only: gpu}]' >short.yaml
cat >health.conf <<END
hotsoak='$HOTSOAK' results='$PWD/health'
options=(--profile '$PWD/short.yaml' --expect-gpus 2 --prometheus "$PWD/\$node.prom")
# The tests share two cores, so the prolog gets more than its ten seconds.
prolog_profile='$PWD/prolog.yaml'
[[ ! -e endless ]] || options+=(--duration 1h)
END
sed 's/deadline: 10s/deadline: 100s/' "$DEPLOY/../profiles/prolog.yaml" >prolog.yaml
cat >health.sh <<END
#!/bin/bash
role=\${SLURM_SCRIPT_CONTEXT:-periodic} PATH=/usr/bin:/bin
cd '$PWD' && cue=armed-\${role%_slurmd}-\$SLURMD_NODENAME && faults=\$(cat \$cue 2>/dev/null) && rm \$cue || exit 0
[[ \$role == periodic ]] || PATH=mocks:\$PATH
export PATH SLURM_CONF=slurm/slurm.conf HOTSOAK_HEALTH_CONF=health.conf
'${HOTSOAK%/*}/gpusim' --gpus 2 --fault "\$faults" '$DEPLOY/health-check.sh' >>said 2>&1
status=\$?
touch done-\${cue#armed-}
exit \$status
END
chmod +x health.sh mocks/*
printf '%s=/proc/1/cwd/health.sh\n' Prolog Epilog HealthCheckProgram >extra.conf
echo HealthCheckInterval=1 >>extra.conf
cat >inside.sh <<'END'
arm() { rm -f "done-$1-$2" && echo "${3:-}" >cue && mv cue "armed-$1-$2"; }
check() { arm periodic "$@" && await test -e "done-periodic-$1"; }
states() { sinfo --noheader --Node --format='%N %T %E'; }
is_drained() { [[ $(sinfo --noheader --nodes="$1" --format=%T) == drain* ]]; }
)" + script + "\nEND\nexec " +
                    in_cluster + " bash inside.sh");
}

TEST(Slurm, ThePeriodicCheckLoadsIdleNodesAndDrainsOnlyForAFault) {
  Program run = with_health_check(R"(
check n1; check n2 flip@1; check n3 no-blas
states >first
cp n2.prom failed.prom
scontrol update NodeName=n2 State=DRAIN Reason='new fans'
check n2; check n2 ecc-before@0
states >last)");
  if (run.exit_code() == without_slurm) GTEST_SKIP() << run.err();
  const ScratchFolder& folder = run.folder();
  EXPECT_THAT(folder.read("first"),
              ContainsRegex("^n1 idle none\nn2 drained hotsoak: answer.wrong cuda:1 replace - "
                            "[^\n]*SIM0001[^\n]*\nn3 idle none\n$"))
      << folder.read("said") << run.err();
  EXPECT_THAT(folder.read("said"),
              ContainsRegex("n1: PASS.*n3: INCONCLUSIVE.*since it is drained"));
  EXPECT_THAT(folder.read("last"), HasSubstr("n2 drained new fans"));
  EXPECT_THAT(folder.read("failed.prom"), HasSubstr("answer.wrong"));
  EXPECT_EQ(folder.read("n2.prom"), folder.read("failed.prom"));
  EXPECT_THAT(folder.read("n2-health.prom"), HasSubstr("ecc.uncorrected"));
}

TEST(Slurm, ABusyNodeGetsNoLoadAndIsDrainedForWhatHealthFinds) {
  Program run = with_health_check(R"(
srun -w n2 --gres=gpu:2 sh -c 'touch started; until [ -e enough ]; do sleep 0.1; done; touch ended' &
await test -e started
check n2 flip; states >first
check n2 remap-failed@1; states >last
touch enough && wait)");
  if (run.exit_code() == without_slurm) GTEST_SKIP() << run.err();
  EXPECT_THAT(run.folder().read("said"), HasSubstr("since it has jobs")) << run.err();
  EXPECT_THAT(run.folder().read("first"), ContainsRegex("n2 (mixed|allocated) none"));
  EXPECT_THAT(run.folder().read("last"),
              HasSubstr("n2 draining hotsoak: remap.failed cuda:1 replace"));
  EXPECT_TRUE(exists(run.folder().path() / "ended"));
}

TEST(Slurm, ThePrologAndTheEpilogTestTheJobsGpusAndCallNoSlurmCommand) {
  Program run = with_health_check(R"(
arm prolog n1 flip@1; srun -w n1 --gres=gpu:1 touch ran-beside-bad-gpu
arm prolog n1 flip; srun -w n1 touch ran-without-gpu
arm prolog n1 no-blas; srun -w n1 --gres=gpu:2 touch ran-when-unsure
arm prolog n2 flip@1; srun -w n2 --gres=gpu:2 touch ran-on-bad-gpu
arm epilog n3 flip@0; srun -w n3 --gres=gpu:1 true
await is_drained n2; await is_drained n3
states >first
check n2; check n3
states >last)");
  if (run.exit_code() == without_slurm) GTEST_SKIP() << run.err();
  const ScratchFolder& folder = run.folder();
  for (const char* file : {"ran-beside-bad-gpu", "ran-without-gpu", "ran-when-unsure"})
    EXPECT_TRUE(exists(folder.path() / file)) << file << folder.read("said") << run.err();
  EXPECT_FALSE(exists(folder.path() / "ran-on-bad-gpu"));
  EXPECT_EQ(folder.read("slurm-calls"), "");
  EXPECT_THAT(folder.read("first"),
              ContainsRegex("n1 [a-z]* none\nn2 [a-z]* Prolog error\nn3 [a-z]* Epilog error"));
  EXPECT_THAT(
      folder.read("last"),
      ContainsRegex(
          "n2 [a-z]* hotsoak: answer.wrong cuda:1.*\nn3 [a-z]* hotsoak: answer.wrong cuda:0"));
}

TEST(HealthCheckScript, HoldsEveryRoleToTheSitesDevicesAndWaiversAndSurvivesAFullDisk) {
  Program run = run_script(R"sh(
echo '{settings: {waive: remap, device: "cuda:1,cuda:2"}, cases: [fill]}' >site.yaml
sed 's/deadline: 10s/deadline: 100s/' "$DEPLOY/../profiles/prolog.yaml" >prolog.yaml
echo "hotsoak='$HOTSOAK' results=\$RESULTS prolog_profile=prolog.yaml options=(--profile site.yaml)" >conf
mkdir mocks && printf '#!/bin/sh\n' >mocks/logger && chmod +x mocks/logger
prolog() {
  PATH=mocks:$PATH RESULTS=$1 HOTSOAK_HEALTH_CONF=conf SLURM_JOB_ID=1 SLURM_JOB_GPUS=$2 \
    "${HOTSOAK%/*}/gpusim" --gpus 3 --fault "$3" "$DEPLOY/health-check.sh" >&2
  echo $?
}
prolog log '' ecc-before@0,remap-pending@1
prolog log 0,1 flip@0,remap-pending@1
prolog log 0,1 flip@1
prolog /dev/null/log 1 flip@1)sh");
  EXPECT_EQ(run.out(), "0\n0\n1\n1\n") << run.err();
}

TEST(Slurm, APeriodicCheckMakesWayForAJob) {
  Program run = with_health_check(R"(
touch endless && arm periodic n1
await test -s health/.n1.lock
arm prolog n1; srun -w n1 --gres=gpu:2 touch ran
await test -e done-periodic-n1
states >states)");
  if (run.exit_code() == without_slurm) GTEST_SKIP() << run.err();
  EXPECT_TRUE(exists(run.folder().path() / "ran")) << run.err();
  EXPECT_THAT(run.folder().read("said"), ContainsRegex("n1: (INCONCLUSIVE|no verdict)"));
  EXPECT_THAT(run.folder().read("states"), Not(HasSubstr("drain")));
}

}  // namespace
}  // namespace hotsoak::test
