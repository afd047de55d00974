#!/usr/bin/env python3
"""Prints the single-threaded CPU time of each feature at two sizes, a factor of 10 apart.

Each time covers a complete command, including setup and report. A ratio far above 10 indicates
superlinear scaling.
"""

import argparse
import csv
import functools
import http.client
import math
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import sample_files
from workloads import BASE_SCENARIO, LOGGING_WORKLOADS, SCALING_WORKLOADS, WITHOUT_METRICS, Workload

SOURCE_DIRECTORY = Path(__file__).resolve().parents[2]


def get_child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_command(*command: str | Path) -> float:
    """Runs `command` and returns its CPU time in seconds."""
    start_seconds = get_child_cpu_seconds()
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{process.stderr}")
    return get_child_cpu_seconds() - start_seconds


class WorkloadRunner:
    def __init__(self, program: Path, directory: Path) -> None:
        self.program = program
        self.directory = directory
        self.scenario = directory / "base.yaml"
        self.scenario.write_text(BASE_SCENARIO, encoding="utf-8")

    @functools.cached_property
    def library_client(self) -> Path:
        """library.cpp, linked to the libmeshgrad in the build directory of `program`."""
        library_directory = self.program.parent / "sim/api"
        client = self.directory / "library_client"
        time_command("c++", "-std=c++23", "-O2", f"-I{SOURCE_DIRECTORY}",
                     SOURCE_DIRECTORY / "tests/bench/library.cpp", f"-L{library_directory}",
                     f"-Wl,-rpath,{library_directory}", "-lmeshgrad", "-o", client)
        return client

    def expand_placeholders(self, override: str, size: int) -> str:
        """Replaces the $n, $r and @NAME that workloads.py documents."""
        def create_file(match: re.Match[str]) -> str:
            return str(sample_files.create_file(self.directory, match[2], int(match[1] or size)))

        radius = math.sqrt(20 / math.pi / size)
        override = override.replace("$n", str(size)).replace("$r", str(radius))
        return re.sub(r"@(?:(\d+)/)?([\w.]+)", create_file, override)

    def time_workload(self, workload: Workload, size: int, *extra_overrides: str) -> float:
        overrides = [self.expand_placeholders(override, size)
                     for override in (*workload.overrides, *extra_overrides)]
        args: list[str | Path] = [self.scenario, *(f"--set={override}" for override in overrides)]
        if workload.command == "inspect":
            return time_command(self.program, "inspect", *args)
        if workload.command == "lab":
            return self.time_lab(args)
        if workload.command not in ("run", "report"):
            return time_command(self.library_client, workload.command, self.scenario, *overrides)
        output_directory = self.directory / "out"
        seconds = time_command(self.program, "run", *args, "--threads=1", "--force",
                               f"--out={output_directory}")
        with open(output_directory / "summary.csv", newline="", encoding="utf-8") as file:
            statuses = {row["status"] for row in csv.DictReader(file)}
        if statuses != {"finished"}:
            sys.exit(f"{workload.name} at size {size}: expected status finished, found {statuses}")
        if workload.command == "report":
            return time_command(self.program, "report", output_directory)
        return seconds

    def time_lab(self, args: list[str | Path]) -> float:
        """Returns the CPU time of the server's startup and one /run request."""
        start_seconds = get_child_cpu_seconds()
        with subprocess.Popen([self.program, "lab", *args, "--port=0"], text=True,
                              stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout is not None
                connection = http.client.HTTPConnection(server.stdout.readline().split("/")[2])
                connection.request("POST", "/run", '{"lesson": 0}',
                                   {"Content-Type": "application/json"})
                response = connection.getresponse()
                body = response.read().decode()
                if response.status != 200:
                    sys.exit(f"POST /run returned status {response.status}: {body}")
            finally:
                server.terminate()
        return get_child_cpu_seconds() - start_seconds


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*column_names: str) -> None:
    print()
    print_row(*column_names)
    print_row(*["---"] * len(column_names))


def print_tables(program: Path, pattern: str) -> None:
    """Times the workloads whose names match the regular expression `pattern`."""
    with tempfile.TemporaryDirectory() as directory:
        runner = WorkloadRunner(program.resolve(), Path(directory))
        if workloads := [w for w in SCALING_WORKLOADS if re.search(pattern, w.name)]:
            print_header("feature", "size", "ms", "ms at 10x", "ratio")
        for workload in workloads:
            small, large = (runner.time_workload(workload, k * workload.size) for k in (1, 10))
            print_row(workload.name, f"{workload.size:,} {workload.unit}", f"{1e3 * small:,.0f}",
                      f"{1e3 * large:,.0f}", f"{large / small:.1f}")
        if workloads := [w for w in LOGGING_WORKLOADS if re.search(pattern, f"metrics: {w.name}")]:
            print_header("problem", "size", "ms", "ms without metrics", "share of metrics")
        for workload in workloads:
            with_metrics = runner.time_workload(workload, workload.size)
            without_metrics = runner.time_workload(workload, workload.size, *WITHOUT_METRICS)
            print_row(workload.name, f"{workload.size:,} {workload.unit}",
                      f"{1e3 * with_metrics:,.0f}", f"{1e3 * without_metrics:,.0f}",
                      f"{1 - without_metrics / with_metrics:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="path of meshgrad in its build directory")
    parser.add_argument("pattern", nargs="?", default="", help="selects rows, such as '^loss'")
    arguments = parser.parse_args()
    print_tables(arguments.program, arguments.pattern)
