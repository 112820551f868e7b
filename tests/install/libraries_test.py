"""Which folders the wheel's launcher gives the loader, among made-up Python environments."""

import os
import sys
import tempfile
import unittest
import venv
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "packaging/wheel"))
from hotsoak.libraries import Libraries, find_libraries


def add_torch(site: Path, version: str) -> None:
    (site / "torch/lib").mkdir(parents=True)
    (site / "torch/version.py").write_text(f"__all__ = ['cuda']\n__version__ = '{version}'\n")
    (site / "nvidia/cublas/lib").mkdir(parents=True)


class Finding(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="hotsoak wheel ")
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name).resolve()
        self.own = self.scratch / "own/lib/python3/site-packages"
        self.own.mkdir(parents=True)
        self.users = self.scratch / "users"
        venv.create(self.users, symlinks=True)
        [self.site] = self.users.glob("lib/*/site-packages")

    def find(self, **variables: str) -> Libraries:
        with (
            mock.patch.dict(os.environ, {"PATH": str(self.users / "bin"), **variables}, clear=True),
            mock.patch.object(sys, "path", ["", str(self.own)]),
        ):
            return find_libraries("2.10")

    def test_an_extras_libraries_come_before_those_of_the_users_pytorch(self) -> None:
        (self.own / "nvidia/cu13/lib").mkdir(parents=True)
        add_torch(self.site, "2.10.0+cu128")
        wanted = [
            self.own / "nvidia/cu13/lib",
            self.site / "nvidia/cublas/lib",
            self.site / "torch/lib",
        ]
        self.assertEqual(self.find(), (wanted, [], ""))

    def test_another_release_lends_only_its_cuda(self) -> None:
        add_torch(self.site, "2.1.0")
        found = self.find()
        self.assertEqual(found[:2], ([], [self.site / "nvidia/cublas/lib"]))
        self.assertIn("is PyTorch 2.1, but the models need PyTorch 2.10", found.torch_problem)

    def test_condas_pytorch_lends_its_toolkit_and_its_cudnn(self) -> None:
        add_torch(self.site, "2.10.0")
        toolkit = self.users / "targets/x86_64-linux/lib"
        toolkit.mkdir(parents=True)
        self.assertEqual(self.find().spare_folders, [toolkit, self.users / "lib"])

    def test_our_own_pytorch_wins(self) -> None:
        add_torch(self.own, "2.10.1")
        add_torch(self.site, "2.11.0")
        self.assertEqual(self.find().folders[-1], self.own / "torch/lib")

    def test_no_pytorch_or_no_python_is_no_error(self) -> None:
        for path in (str(self.users / "bin"), str(self.scratch)):
            found = self.find(PATH=path)
            self.assertEqual(found.folders, [])
            self.assertIn("PyTorch is missing", found.torch_problem)

    def test_the_variable_names_a_python_an_environment_a_libtorch_or_none(self) -> None:
        add_torch(self.site, "2.10.0")
        for place in (self.users, self.users / "bin/python"):
            found = self.find(PATH="/none", HOTSOAK_TORCH=str(place))
            self.assertEqual(found.folders[-1], self.site / "torch/lib")
        libtorch = self.scratch / "libtorch"
        (libtorch / "lib").mkdir(parents=True)
        (libtorch / "lib/libtorch.so").touch()
        (libtorch / "build-version").write_text("2.10.0+cpu\n")
        self.assertEqual(self.find(HOTSOAK_TORCH=str(libtorch)), ([libtorch / "lib"], [], ""))
        self.assertEqual(self.find(HOTSOAK_TORCH="none").folders, [])

    def test_nothing_is_loaded_from_the_current_folder(self) -> None:
        add_torch(self.scratch, "2.10.0")
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(self.scratch)
        self.assertEqual(self.find().folders, [])


if __name__ == "__main__":
    unittest.main()
