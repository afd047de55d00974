#!/usr/bin/env python3
"""Compares the times and iterates of simulated and live runs of GT-DSGD on 16 agents.

The live runs take about two minutes. docs/live.md has the method and the latest results.
"""

import argparse
import csv
import statistics
import subprocess
import tempfile
from pathlib import Path

SCENARIO = """
trials: 3
topology: {kind: exponential, nodes: 16}
problem: {kind: quadratic, dimension: 10, heterogeneity: 10, noise: 0.05}
algorithms: [{kind: gt_dsgd, step: 0.05}]
stop: {iterations: 30}
log: {every: 10, states: true}
"""

CASES = {
    "20 ms": ["network={latency: 20ms}"],
    "20 ms, 2% loss": ["network={latency: 20ms, loss: 2%}"],
    "50 ms": ["network={latency: 50ms}"],
    "50 ms, 2% loss": ["network={latency: 50ms, loss: 2%}"],
    "20 ms, 2% loss, `sync: local`": ["network={latency: 20ms, loss: 2%, sync: local}"],
    "50 ms, 100 Mbit/s, 400 kB vectors": [
        "network={latency: 50ms, bandwidth: 100Mbit/s}", "problem.dimension=50000"],
    "1 ms": ["network={latency: 1ms}"],
}


def run_case(program: Path, directory: Path, command: str,
             overrides: list[str]) -> tuple[list[float], list[float]]:
    """Returns the duration of each trial in seconds, and all logged components of x."""
    output_directory = directory / command
    subprocess.run([program, command, directory / "scenario.yaml", f"--out={output_directory}",
                    "--force", *(f"--set={override}" for override in overrides)],
                   check=True, stdout=subprocess.DEVNULL)
    with open(output_directory / "summary.csv", newline="", encoding="utf-8") as file:
        seconds = [float(row["time"]) for row in csv.DictReader(file)]
    with open(output_directory / "states.csv", newline="", encoding="utf-8") as file:
        rows = csv.reader(file)
        first_column = next(rows).index("x1")
        return seconds, [float(cell) for row in rows for cell in row[first_column:]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    program = parser.parse_args().program.resolve()
    print("| links | simulated | measured | excess | worst trial | largest difference in x |")
    print("| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        (directory / "scenario.yaml").write_text(SCENARIO, encoding="utf-8")
        for case, overrides in CASES.items():
            simulated_times, simulated_x = run_case(program, directory, "run", overrides)
            live_times, live_x = run_case(program, directory, "live", overrides)
            max_ratio = max(a / b for a, b in zip(live_times, simulated_times, strict=True))
            max_difference = max(abs(a - b) for a, b in zip(live_x, simulated_x, strict=True))
            simulated, live = statistics.mean(simulated_times), statistics.mean(live_times)
            print(f"| {case} | {simulated:.3f} s | {live:.3f} s | {live / simulated - 1:.1%} "
                  f"| {max_ratio - 1:.1%} | {max_difference:g} |", flush=True)


if __name__ == "__main__":
    main()
