#!/usr/bin/env python3
"""Checks that the installed JSON Schema accepts every example scenario and rejects typos.

usage: schema.py SHARE_DIRECTORY [SCENARIO...]
"""

import json
import sys
from pathlib import Path

import jsonschema  # type: ignore
import yaml  # type: ignore

BASE_SCENARIO = """
topology: {kind: ring, nodes: 4}
problem: quadratic
algorithms: [{kind: dsgd, step: 0.1}]
stop: {iterations: 1e3}
"""

# Each replaces top-level keys of BASE_SCENARIO.
VALID_OVERRIDES = [
    "x-anchors: {anything: 1}",
    "network: {latency: 0, loss: 2%, header: 40 B, overlap: yes, compute: {kind: uniform, min: 0, "
    "max: 1.5e3us}}",
    "network: {loss: 1/3, faults: {kind: pause, agent: 1, at: 1s, for: 2min}}",
    "algorithms: [{kind: dsgd, step: tune, network: {loss: 1%, timeout: null}}]",
    "{topology: ring, sweep: {topology.nodes: [4, 8]}}",
    "{topology: {kind: ring, nodes: null}, sweep: {topology.nodes: [4, 8]}}",
    "log:",
]
INVALID_OVERRIDES = [
    "trails: 3",
    "trials: 0",
    "trials: 2.5",
    "trials: many",
    "engine: event",
    "topology: {kind: rign, nodes: 4}",
    "topology: {kind: ring}",
    "topology: {kind: ring, nodes: null}",
    "topology: {kind: ring, nodes: 4, radius: 0.5}",
    "network: {latncy: 5ms}",
    "network: {latency: 5}",
    "network: {latency: 5 msec}",
    "network: {latency: {kind: lognormal, median: 5ms, sgima: 1}}",
    "network: {loss: 2}",
    "network: {recovery: resend}",
    "network: {faults: [{kind: crash, agent: 1}]}",
    "algorithms: [{kind: gtdsgd, step: 0.1}]",
    "algorithms: [{kind: dsgd, stpe: 0.1}]",
    "algorithms: [{kind: dsgd, step: 0.1, network: {los: 1%}}]",
    "sweep: {netwrok.loss: [0, 1%]}",
    "{sweep: {network.loss: [0, 1%]}, stop: {iteration: 5}}",
]


def apply_override(override: str) -> object:
    return {**yaml.safe_load(BASE_SCENARIO), **yaml.safe_load(override)}


def main() -> None:
    share_directory = Path(sys.argv[1])
    schema = json.loads((share_directory / "scenario.schema.json").read_text(encoding="utf-8"))
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)

    example_paths = [path for path in share_directory.glob("scenarios/**/*.yaml")
                     if path.parent.name != "rules"]
    if not example_paths:
        sys.exit(f"found no scenario under {share_directory}")
    valid_scenarios = {str(path): yaml.safe_load(path.read_text(encoding="utf-8"))
                       for path in [*example_paths, *map(Path, sys.argv[2:])]}
    valid_scenarios |= {override: apply_override(override) for override in VALID_OVERRIDES}
    failures = [f"rejected valid scenario {name}: {error.json_path}: {error.message}"
                for name, scenario in valid_scenarios.items()
                for error in validator.iter_errors(scenario)]
    failures += [f"accepted invalid override {override}" for override in INVALID_OVERRIDES
                 if validator.is_valid(apply_override(override))]
    if failures:
        sys.exit("\n".join(failures))
    print(f"accepted {len(valid_scenarios)} valid scenarios, "
          f"rejected {len(INVALID_OVERRIDES)} invalid ones")


if __name__ == "__main__":
    main()
