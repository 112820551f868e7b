"""A page with a planted mistake fails, and the same page without it passes."""

import unittest

from page_runner import mistakes_of, run_page

PAGE = """\
<!-- file: policy.yaml -->
```yaml
version: 1
```

<!-- gpusim: --gpus 2 --fault flip@1 -->
<!-- before: folder=results -->
```console
$ hotsoak run fill --policy policy.yaml \\
    --results-dir "$folder"
...
FAIL: 1 passed, 1 wrong - at fault: cuda:1
    code: answer.wrong, action: replace
```

<!-- exit: 1 -->
```console
$ hotsoak report results --quiet
```

```sh
helm install hotsoak deploy/helm/hotsoak -n hotsoak
```
"""


def first_mistake(page: str) -> str:
    return next(iter(mistakes_of(page, run_page(page))), "")


class PlantedMistakes(unittest.TestCase):
    def test_a_correct_page_passes(self) -> None:
        self.assertEqual(first_mistake(PAGE), "")

    def test_each_is_caught(self) -> None:
        for right, wrong, message in [
            ("--quiet", "--quite", "no command exits with 1"),
            ("FAIL:", "PASS:", "it exits with 1, and its output lacks PASS"),
            ("answer.wrong", "speed.slow", "its output lacks speed.slow"),
            ("exit: 1", "exit: 3", "no command exits with 3"),
            ("exit: 1", "exits: 1", "unknown comment"),
            ("folder=results", "folder=results; no-such-set-up", "it exits with 127"),
            ("helm install hotsoak", "srun -N 2 hotsoak check #", "belongs in a console fence"),
            ("```sh\n", "    hotsoak check\n\n```sh\n", "belongs in a console fence"),
            ("```console\n$ hotsoak run", "```\n$ hotsoak run", "only a console fence"),
        ]:
            with self.subTest(wrong):
                self.assertIn(message, first_mistake(PAGE.replace(right, wrong)))


if __name__ == "__main__":
    unittest.main()
