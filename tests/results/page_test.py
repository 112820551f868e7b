"""Open the report's page in headless Chromium, for one node and for fleets, and use it."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))
from generated_fleet import Fleet

SKIPPED = 77
try:
    from playwright.sync_api import Browser, Page, expect, sync_playwright
except ImportError:
    print("skipped: this Python lacks Playwright; ./dev test installs it")
    sys.exit(SKIPPED)

COMPACT_HEADER = "hostname,gpu,gpu_model,serial,benchmark,dtype,mean,unit\n"


@dataclass
class Bench:
    browser: Browser
    hotsoak: Path
    folder: Path
    screenshots: Path | None

    def run(self, *arguments: str, exit_code: int) -> None:
        done = subprocess.run(
            [self.hotsoak, *arguments],
            cwd=self.folder,
            env={**os.environ, "HOTSOAK_NODE": "n1"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == exit_code, done.stdout + done.stderr

    @contextmanager
    def watched(self, path: Path) -> Iterator[tuple[Page, list[str]]]:
        """The page, and all that it complains of or asks for."""
        troubles: list[str] = []
        with self.browser.new_context(
            offline=True, viewport={"width": 1280, "height": 900}
        ) as context:
            page = context.new_page()
            page.set_default_timeout(120_000)
            page.on("console", lambda said: troubles.append(f"{said.type}: {said.text}"))
            page.on("pageerror", lambda error: troubles.append(f"exception: {error.stack}"))
            page.on("request", lambda request: troubles.append(request.url))
            page.goto(path.as_uri())
            troubles.remove(path.as_uri())
            yield page, troubles

    @contextmanager
    def report(self, name: str, *arguments: str, exit_code: int) -> Iterator[Page]:
        path = self.folder / f"{name}.html"
        self.run("report", *arguments, "-o", str(path), exit_code=exit_code)
        assert path.stat().st_size < 20e6
        with self.watched(path) as (page, troubles):
            assert not troubles, troubles
            if self.screenshots:
                page.screenshot(path=self.screenshots / f"{name}.png", full_page=True)
            yield page
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            assert not troubles, troubles


def sections_of(page: Page) -> list[str]:
    return [section.get_attribute("id") or "" for section in page.locator("section").all()]


def the_watch_sees_an_error_and_a_request(bench: Bench) -> None:
    planted = bench.folder / "planted.html"
    planted.write_text('<img src="absent.png"><script>absent()</script>')
    with bench.watched(planted) as (_, troubles):
        assert any(trouble.endswith("absent.png") for trouble in troubles), troubles
        assert any(trouble.startswith("exception") for trouble in troubles), troubles


def one_real_node(bench: Bench) -> None:
    shared = ["--device", "cpu", "--results-dir", "node"]
    sizes = ["--m", "64,128,256", "--n", "128", "--k", "128", "--dtype", "fp32,fp64"]
    bench.run("run", "gemm", *sizes, "--iterations", "6", *shared, exit_code=0)
    small = ["--m", "96", "--n", "96", "--k", "96", "--size", "64KiB"]
    bench.run("run", "burn", *small, "--duration", "1.5s", *shared, exit_code=0)
    with bench.report("node", "node", exit_code=0) as page:
        expect(page.locator("h1")).to_contain_text("PASS: 1 passed of 1 host - no GPU tested")
        expect(page.locator("#results tbody tr")).to_have_count(7)
        expect(page.locator("#sweeps .scatterlayer .trace")).to_have_count(2)
        expect(page.locator("#sweeps .scatterlayer .point")).to_have_count(6)


def a_fleet_of_journals(bench: Bench) -> None:
    fleet = Fleet(64)
    fleet.write_journals(bench.folder / "fleet", with_links=True)
    fleet.write_node_map(bench.folder / "racks.csv")
    Fleet(16).write_csv(bench.folder / "old")
    flags = ["--node-map", "racks.csv", "--expect-hosts", "node[00001-00065]", "--compare", "old"]
    with bench.report(
        "fleet", "fleet", *flags, "--system-name", "Generated data", exit_code=1
    ) as page:
        assert " ".join(sections_of(page)) == (
            "verdict bad faults changes distributions heat links sweeps time tests hosts "
            "gpus results"
        )
        expect(page.locator("h1")).to_contain_text("FAIL: 3 failed, 1 inconclusive, 61 passed")
        expect(page.locator("#verdict")).to_contain_text(
            "the link from node00003 cuda:0 to node00006"
        )
        first = page.locator("#bad tbody td:first-child").all_inner_texts()[:4]
        assert first == [*fleet.wrong, *fleet.slow, *fleet.short_of_bandwidth, "node00065"], first
        expect(page.locator("#distributions .barlayer .trace")).to_have_count(6)
        page.locator("#distributions select").select_option("dots")
        expect(page.locator("#distributions figure").first.locator(".point")).to_have_count(512)
        expect(page.locator("#links .heatmaplayer image")).to_have_count(3)
        page.locator("#time select").last.select_option(index=1)
        expect(page.locator("#time h3")).to_have_text(["Power", "Temperature"])

        expect(page.locator("#heat .ytick")).to_have_count(5)
        page.locator("#heat .nsewdrag").click(position={"x": 30, "y": 8}, delay=100)
        expect(page.locator("#heat .ytick")).to_have_count(16)

        hosts = page.locator("#hosts")
        hosts.get_by_role("button", name="Worst of expected").click()
        expect(hosts.locator("td").first).to_have_text([*fleet.slow])
        hosts.get_by_role("searchbox").fill("rack2 node0002")
        expect(hosts.locator("tbody tr")).to_have_count(10)


def ten_thousand_hosts(bench: Bench) -> None:
    """Nearly half of them slow, which is the most that there can be to say."""
    rates = [60.0, 60.5, 100.0, 100.5, 101.0]
    rows = (
        f"n{host},0,Generated GPU,,Test {case},float32,{rates[host % 5] + host % 7 / 9},GB/s\n"
        for host in range(10_000)
        for case in range(20)
    )
    (bench.folder / "many.csv").write_text(COMPACT_HEADER + "".join(rows))
    with bench.report("many", "many.csv", exit_code=1) as page:
        expect(page.locator("h1")).to_contain_text("FAIL: 4000 failed, 6000 passed of 10000 hosts")
        page.locator("#bad").get_by_role("searchbox").fill("n9996")
        expect(page.locator("#bad tbody tr")).to_have_count(1)
        page.locator("#heat select").select_option("all hosts, in blocks")
        expect(page.locator("#heat .ytick")).to_have_count(30)


def a_repaired_rack(bench: Bench) -> None:
    """On simulated GPUs. n1 has one slow link, and n2 gets a new GPU."""
    simulator = bench.hotsoak.with_name("gpusim")
    if not simulator.exists():
        return
    work = ["run", "gemm", "peer-copy", "--transport", "p2p", "--direction", "write"]
    for node, fault in [(1, "slow-pair@1"), (2, "flip@0"), (2, "replaced@0"), (3, ""), (4, "")]:
        subprocess.run(
            [simulator, "--gpus", "3", "--fault", fault, bench.hotsoak, *work, "--iterations", "6"],
            cwd=bench.folder,
            env={**os.environ, "GPUSIM_NODE": str(node), "HOTSOAK_NODE": f"n{node}"},
            capture_output=True,
            check=False,
        )
    note = "<img src=x onerror=alert(1)>"
    bench.run("repaired", "n1", "--note", note, exit_code=0)
    with bench.report("rack", "hotsoak-results", exit_code=1) as page:
        expect(page.locator("#faults tbody")).to_contain_text("awaiting-retest")
        expect(page.locator("#faults tbody")).to_contain_text("replaced by NEW0200")
        expect(page.locator("#repairs tbody")).to_contain_text(note)
        # A matrix has a second layer only if some of its cells are red.
        expect(page.locator("#links figure").first).to_contain_text("n1")
        expect(page.locator("#links figure").first.locator("image")).to_have_count(2)
        expect(page.locator("#links figure").last).to_contain_text("median over the hosts")
        expect(page.locator("#links figure").last.locator("image")).to_have_count(1)
        expect(page.locator("#gpus tbody tr")).to_have_count(10)
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        expect(page.locator("#gpus tbody tr")).to_have_count(13)

    bench.run("history", "hotsoak-results", "--device", "n2", "-o", "history.html", exit_code=0)
    with bench.watched(bench.folder / "history.html") as (page, troubles):
        expect(page.locator("#part")).to_contain_text("replaced by NEW0200")
        expect(page.locator("#runs tbody")).to_contain_text("answer.wrong")
        page.locator("#part select").select_option(index=1)
        expect(page.locator("#plots figure").first.locator(".point")).to_have_count(2)
        if bench.screenshots:
            page.screenshot(path=bench.screenshots / "history.png", full_page=True)
        assert not troubles, troubles


def a_history_settles_however_far_apart_its_runs_are(bench: Bench) -> None:
    work = ["run", "gemm", "--m", "64", "--n", "64", "--k", "64", "--iterations", "6"]
    for _ in range(2):
        bench.run(*work, "--device", "cpu", "--results-dir", "twice", exit_code=0)
    bench.run("history", "twice", "--device", "n1", "-o", "twice.html", exit_code=0)
    redraw = """(seconds) => {
      const part = data.parts[0];
      part.runs.forEach((run, at) => {
        run.time = new Date(Date.UTC(2027, 0, 4, 10, 55, at * seconds)).toISOString();
        run.temperature_c = 45;
        run.power_w = 310;
        run.rates = [{ test: "gemm", rate: 51234, unit: "GFLOP/s" }];
      });
      const place = (id) => document.getElementById(id).lastElementChild;
      showPart(part, { summary: place("part"), plots: place("plots"), runs: place("runs") });
    }"""
    with bench.watched(bench.folder / "twice.html") as (page, troubles):
        for seconds in [1, 2, 3, 5, 60, 3600, 90 * 86400]:
            page.evaluate(redraw, seconds)
            expect(page.locator("#plots figure").first.locator(".point")).to_have_count(2)
            assert not troubles, (seconds, troubles)


def text_stays_text(bench: Bench) -> None:
    markup = "</script><!--<img src=x onerror=alert(1)><a href='x'>{{page.css}}</a>"
    rows = (
        f"{host}{markup},0,{markup},,<b>{markup},<i>,{rate},GB/s<br>\n"
        for host, rate in enumerate([9, 9, 2])
    )
    (bench.folder / "markup.csv").write_text(COMPACT_HEADER + "".join(rows))
    with bench.report("markup", "markup.csv", "--job-name", markup, exit_code=1) as page:
        expect(page.locator("#verdict code")).to_have_text(f"2{markup}")
        expect(page.locator("#heat .xtick")).to_contain_text("<b></script>")
        expect(page.locator("main img, main a, main i")).to_have_count(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, required=True, help="the folder that has hotsoak")
    parser.add_argument("--screenshots", type=Path, help="a folder to save one of each page in")
    parser.add_argument("--only", default="", help="a part of a test's name")
    options = parser.parse_args()
    names = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    chromium = next(
        filter(None, map(shutil.which, [os.getenv("HOTSOAK_CHROMIUM", ""), *names])), None
    )
    if not chromium:
        print("skipped: no Chromium; install it or set HOTSOAK_CHROMIUM")
        sys.exit(SKIPPED)
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=chromium)
        bench = Bench(
            browser, options.programs.resolve() / "hotsoak", Path(folder), options.screenshots
        )
        for test in [
            the_watch_sees_an_error_and_a_request,
            one_real_node,
            a_fleet_of_journals,
            ten_thousand_hosts,
            a_repaired_rack,
            a_history_settles_however_far_apart_its_runs_are,
            text_stays_text,
        ]:
            if options.only in test.__name__:
                test(bench)
                print("passed:", test.__name__, flush=True)


if __name__ == "__main__":
    main()
