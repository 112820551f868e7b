"""wheel_test.py WHEEL CUDA13_BUILD CUDA12_BUILD [TEST...]: installs the wheel, and runs it.

Each build has the simulator for its CUDA. `./dev prove wheel` and `./dev prove extras` run this.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
import venv
import zipfile
from pathlib import Path

WHEEL = Path(sys.argv[1])
BUILDS = {13: Path(sys.argv[2]), 12: Path(sys.argv[3])}


def toolkit_of(major: int) -> Path:
    """The folder of the libraries that the plugins of that CUDA were linked with."""
    cache = (BUILDS[major] / "CMakeCache.txt").read_text()
    return Path(re.findall(r"^CUDA_cufft_LIBRARY:\w+=(.+)", cache, re.MULTILINE)[0]).parent


class Installed(unittest.TestCase):
    def install(self, extra: str = "") -> None:
        folder = tempfile.TemporaryDirectory(prefix="hotsoak wheel ", dir="/var/tmp")
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name)
        self.bin = self.scratch / "environment/bin"
        venv.create(self.bin.parent, symlinks=True)
        pip = [sys.executable, "-m", "pip", "--python", self.bin / "python", "install", "--quiet"]
        wanted = [f"{WHEEL}[{extra}]"] if extra else ["--no-index", WHEEL]
        subprocess.run([*pip, "--root-user-action=ignore", *wanted], check=True)
        [self.site] = self.bin.parent.glob("lib/python3.*/site-packages")

    def run_command(self, *words: object, code: int = 0) -> str:
        result = subprocess.run(
            [str(word) for word in words],
            cwd=self.scratch,
            env={"PATH": f"{self.bin}:{os.defpath}", "OMP_WAIT_POLICY": "passive"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, code, result.stdout)
        return result.stdout

    def simulate(self, major: int, faults: str, *words: object, code: int = 0) -> str:
        gpusim = BUILDS[major] / "bin/gpusim"
        return self.run_command(
            gpusim, "--gpus", 2, "--fault", faults, "hotsoak", *words, code=code
        )

    def expect_pass_with(self, major: int, faults: str) -> None:
        """The conformance suite passes, on the plugins of that CUDA."""
        check = ["check", "--profile", "conformance", "--device", "cuda:0", "--json", "result.json"]
        self.simulate(major, faults, *check)
        results = json.loads((self.scratch / "result.json").read_text())["results"]
        own = {one["implementation"] for one in results if one["workload"] == "heat"}
        self.assertRegex(" ".join(own), rf"^hotsoak \(CUDA {major}\.\d+\)$")


class WithNoExtra(Installed):
    def setUp(self) -> None:
        self.install()

    def lend_libraries(self) -> None:
        """Both toolkits' libraries, where NVIDIA's wheels would put them."""
        for major in BUILDS:
            (self.site / f"nvidia/cu{major}").mkdir(parents=True)
            (self.site / f"nvidia/cu{major}/lib").symlink_to(toolkit_of(major))

    def test_holds_each_vendors_plugins_and_not_nvshmem(self) -> None:
        with zipfile.ZipFile(WHEEL) as wheel:
            plugins = {name.removeprefix("hotsoak/lib/hotsoak/") for name in wheel.namelist()}
        self.assertLessEqual({"cuda12/cuda.so", "cuda13/cuda.so", "hip.so", "torch.so"}, plugins)
        self.assertNotIn("nvshmem.so", plugins)
        self.assertLess(WHEEL.stat().st_size, 100 * 2**20, "the package index's limit")

    def test_the_driver_and_the_gpu_choose_the_toolkit(self) -> None:
        self.lend_libraries()
        self.expect_pass_with(13, "four-sms")
        self.expect_pass_with(12, "cuda12-driver")
        self.assertIn("Built for CUDA 12", self.simulate(12, "volta", "doctor"))

    def test_a_wrong_answer_fails_on_an_old_driver(self) -> None:
        self.lend_libraries()
        said = self.simulate(12, "cuda12-driver,flip@1", "run", "fill", "--size", "64KiB", code=1)
        self.assertIn("at fault: cuda:1", said)

    def test_models_are_left_out_with_the_reason(self) -> None:
        (self.site / "torch").mkdir()
        (self.site / "torch/version.py").write_text("__version__ = '2.4.1+cu121'\n")
        plan = ["check", "--profile", "standard", "--device", "cpu", "--dry-run"]
        said = " ".join(self.run_command("hotsoak", *plan).split())
        self.assertRegex(said, r"train-llm.* is PyTorch 2\.4, but the models need")

    def test_a_broken_installation_does_not_read_as_a_failed_node(self) -> None:
        (self.site / "hotsoak/bin/hotsoak").unlink()
        self.assertIn("could not start", self.run_command("hotsoak", "health", code=3))

    def test_answers_to_the_other_tools_names(self) -> None:
        for command in ("torch-hammer", "torch-hammer.py"):
            self.assertIn("--batched-gemm", self.run_command(command, "--help"))
        self.assertIn("--gpu-tensor", self.run_command("gpubench", "--help"))
        self.assertIn("gpu-benchmark", self.run_command("gpu-benchmark", "--help"))
        self.assertTrue((self.bin.parent / "share/man/man1/hotsoak.1").is_file())


class WithExtras(Installed):
    def test_cuda12(self) -> None:
        self.install("cuda12")
        self.expect_pass_with(12, "cuda12-driver")
        self.expect_usable("cuda", "cudnn", "nccl")

    def test_cuda13(self) -> None:
        self.install("cuda13")
        self.expect_pass_with(13, "four-sms")
        self.expect_usable("cuda", "cudnn", "nccl")

    def test_torch(self) -> None:
        self.install("torch")
        self.run_command("hotsoak", "run", "train-mlp", "--device", "cpu", "--iterations", 2)
        self.expect_usable("cuda", "cudnn", "nccl", "torch")

    def expect_usable(self, *plugins: str) -> None:
        """With the real libraries, which the simulator would stand in for."""
        said = self.run_command("hotsoak", "--version")
        for plugin in plugins:
            self.assertRegex(said, rf"\n  {plugin} +[^;\n]*\n  \w")


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[4:]])
