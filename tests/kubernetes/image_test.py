"""The chart's pod with the image's own hotsoak, bash, curl and jq. image.sh runs this."""

import os
import re
import unittest
from pathlib import Path

from chart_test import ECC, ChartTest, cordoned, run_together, verdict_of
from common import PROGRAMS
from control_plane import ControlPlane, run


def simulators_folders() -> list[Path]:
    """Its own, and those of the libraries that it needs beyond the system's."""
    needed = re.findall(r"=> (/.*) \(", run("ldd", *PROGRAMS.parent.glob("lib/gpusim/lib*.so")))
    folders = {Path(file).parent for file in needed if not file.startswith(("/lib", "/usr/lib"))}
    return sorted({PROGRAMS, PROGRAMS.parent / "lib/gpusim", *folders})


class Image(ChartTest):
    def test_exactly_the_bad_node_is_cordoned(self) -> None:
        self.addCleanup(ControlPlane().stop)
        good, bad = pods = self.install(2, cordon=100)
        for pod in pods:
            pod.root = Path(os.environ["HOTSOAK_IMAGE_FILES"])
            pod.path = os.environ["HOTSOAK_IMAGE_PATH"]
            pod.borrowed = simulators_folders()
        bad.simulate(ECC)
        run_together(pods)
        self.assertEqual(verdict_of(good), ("False", "Passed"), good.log())
        self.assertEqual(verdict_of(bad), ("True", "ecc.uncorrected"), bad.log())
        self.assertEqual(cordoned(pods), [bad.node])
        bad.run_round("")
        self.assertEqual(verdict_of(bad), ("False", "Passed"), bad.log())


if __name__ == "__main__":
    unittest.main()
