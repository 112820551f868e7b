"""deploy/node-problem-detector.json against the contract of a custom plugin monitor.

node-problem-detector itself is not run. It reads the command's two outputs until they close. Exit 0
is healthy, 1 is a problem and any other is unknown. The message is the start of standard output.
"""

import ctypes
import json
import os
import re
import signal
import subprocess
import tempfile
import unittest

from common import DEPLOY, PROGRAMS, children_of, simulated

CONFIG = json.loads((DEPLOY / "node-problem-detector.json").read_text())
SETTINGS = CONFIG["pluginConfig"]
(RULE,) = CONFIG["rules"]


def seconds(duration: str) -> int:
    return int(duration.removesuffix("s"))


def end_children() -> None:
    while children := children_of(os.getpid()):
        for child in children:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


class ProblemDetector(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.arguments = [word.replace("/var/lib/hotsoak", folder.name) for word in RULE["args"]]

    def condition(self, faults: str, gpus: int = 2) -> str:
        program = RULE["path"].replace("/opt/hotsoak/bin", str(PROGRAMS))
        command = [*simulated(faults, gpus), program, *self.arguments]
        if faults != "driver-hang":
            # A busy machine must not look like a silent driver.
            command += ["--driver-timeout", "100s"]
        result = subprocess.run(command, capture_output=True, check=False, timeout=120)
        status = {0: "False", 1: "True"}.get(result.returncode, "Unknown")
        message = result.stdout.strip()[: SETTINGS["max_output_length"]]
        return f"{status} {message.decode(errors='replace')}"

    def test_the_file_is_one_that_the_monitor_accepts(self) -> None:
        self.assertEqual((CONFIG["plugin"], RULE["type"]), ("custom", "permanent"))
        self.assertEqual([each["type"] for each in CONFIG["conditions"]], [RULE["condition"]])
        self.assertLess(seconds(SETTINGS["timeout"]), seconds(SETTINGS["invoke_interval"]))
        # Without this, a second fault would keep the first one's code.
        self.assertTrue(SETTINGS["enable_message_change_based_condition_update"])

    def test_the_time_out_is_well_above_the_wait_for_the_driver(self) -> None:
        usage = subprocess.check_output([PROGRAMS / "hotsoak", "health", "--help"], text=True)
        wait = re.search(r"--driver-timeout.*?\b(\d+s)\b", usage, re.DOTALL)
        assert wait, usage
        self.assertGreaterEqual(seconds(SETTINGS["timeout"]), 3 * seconds(wait[1]))

    def test_a_fault_sets_the_condition_with_its_code_and_a_pass_clears_it(self) -> None:
        self.assertRegex(
            self.condition("ecc-before@1"), r"\ATrue FAIL: ecc\.uncorrected cuda:1 reset-gpu - .*\Z"
        )
        self.assertRegex(self.condition(""), r"\AFalse PASS: .*\Z")

    def test_a_silent_driver_is_unknown_and_the_helper_holds_no_output_open(self) -> None:
        # The helper that goes on waiting then becomes this test's child, which can end it.
        adopt_orphans = 36
        ctypes.CDLL(None).prctl(adopt_orphans, 1, 0, 0, 0)
        self.addCleanup(end_children)
        self.assertRegex(self.condition("driver-hang"), r"\AUnknown INCONCLUSIVE: driver\.silent ")
        # Had it held an output open, the call above would have lasted until it ended.
        self.assertTrue(
            any(os.waitpid(child, os.WNOHANG)[0] == 0 for child in children_of(os.getpid()))
        )

    def test_a_steady_node_keeps_its_message(self) -> None:
        """Each new message is a write to the API server."""
        self.condition("")
        self.assertEqual(self.condition(""), self.condition(""))

    def test_the_state_shows_a_gpu_that_has_gone(self) -> None:
        self.condition("")
        self.assertRegex(self.condition("", gpus=1), r"\ATrue FAIL: ")


if __name__ == "__main__":
    unittest.main()
