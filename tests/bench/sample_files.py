"""Generates synthetic input files of a given size, in each format that meshgrad reads."""

import gzip
import itertools
import math
import random
import struct
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

FEATURE_COUNT = 20
FEATURE_NAMES = [f"f{d}" for d in range(FEATURE_COUNT)]


def encode_lines(*parts: str | Iterable[str]) -> bytes:
    lines = itertools.chain.from_iterable([p] if isinstance(p, str) else p for p in parts)
    return "\n".join([*lines, ""]).encode()


def format_csv_row(cells: list[str], label: int) -> str:
    return ",".join([*cells, str(label)])


def format_libsvm_row(cells: list[str], label: int) -> str:
    return " ".join([str(label), *(f"{d + 1}:{cell}" for d, cell in enumerate(cells))])


def generate_rows(row_count: int, format_row: Callable[[list[str], int], str] = format_csv_row,
                  class_count: int = 2) -> Iterator[str]:
    """Cycles through 1,000 distinct rows, because formatting in Python is slow."""
    rng = random.Random(1)
    rows = [format_row([f"{rng.gauss(0, 1):.5f}" for _ in FEATURE_NAMES], i % class_count)
            for i in range(1000)]
    return itertools.islice(itertools.cycle(rows), row_count)


def encode_npy(row_count: int) -> bytes:
    shape = (row_count, FEATURE_COUNT + 1)
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}"
    values = b"".join(struct.pack(f"<{shape[1]}d", *map(float, row.split(",")))
                      for row in generate_rows(row_count))
    return b"\x93NUMPY\x01\x00\x76\x00" + f"{header:117}\n".encode() + values


def encode_images(image_count: int, image_bytes: int, has_labels: bool = False) -> bytes:
    rng = random.Random(1)
    return b"".join(bytes([i % 10] * has_labels) + rng.randbytes(image_bytes)
                    for i in range(image_count))


def generate_nodes(node_count: int, template: str) -> Iterator[str]:
    return (template.format(i + 1) for i in range(node_count))


def generate_edges(node_count: int, template: str) -> Iterator[str]:
    """Yields the edges of a ring with one random chord per node."""
    rng = random.Random(1)
    for i in range(node_count):
        for j in (i + 1, i + rng.randrange(2, node_count - 1)):
            yield template.format(i + 1, j % node_count + 1)


def encode_positions(node_count: int) -> bytes:
    side = math.isqrt(node_count)
    return encode_lines("x,y", (f"{i // side}.0,{i % side}.0" for i in range(node_count)))


def encode_latency_matrix(cell_count: int) -> bytes:
    sites = range(math.isqrt(cell_count))
    rows = (",".join([f"s{i}", *(f"{abs(i - j) * 1.5}" for j in sites)]) for i in sites)
    return encode_lines(",".join(["site", *(f"s{j}" for j in sites)]), rows)


ENCODERS: dict[str, Callable[[int], bytes]] = {
    "rows.libsvm": lambda n: encode_lines(generate_rows(n, format_libsvm_row)),
    "rows.libsvm.gz": lambda n: gzip.compress(ENCODERS["rows.libsvm"](n), 1),
    "classes.libsvm": lambda n: encode_lines(generate_rows(n, format_libsvm_row, 10)),
    "rows.csv": lambda n: encode_lines(",".join([*FEATURE_NAMES, "label"]), generate_rows(n)),
    "rows.arff": lambda n: encode_lines(
        "@relation r", (f"@attribute {name} numeric" for name in FEATURE_NAMES),
        "@attribute class {0,1}", "@data", generate_rows(n)),
    "rows.npy": encode_npy,
    "images.idx": lambda n: struct.pack(">4i", 0x803, n, 28, 28) + encode_images(n, 28 * 28),
    "labels.idx": lambda n: struct.pack(">2i", 0x801, n) + encode_images(n, 0, has_labels=True),
    "cifar.bin": lambda n: encode_images(n, 3 * 32 * 32, has_labels=True),
    "stl_X.bin": lambda n: encode_images(n, 3 * 96 * 96),
    "stl_y.bin": lambda n: bytes(i % 10 + 1 for i in range(n)),
    "graph.edges": lambda n: encode_lines(generate_edges(n, "{} {}")),
    "graph.dot": lambda n: encode_lines("graph {", generate_edges(n, "n{} -- n{};"), "}"),
    "graph.mtx": lambda n: encode_lines("%%MatrixMarket matrix coordinate pattern symmetric",
                                        f"{n} {n} {2 * n}", generate_edges(n, "{} {}")),
    "graph.gml": lambda n: encode_lines("graph [", generate_nodes(n, "node [ id {} ]"),
                                        generate_edges(n, "edge [ source {} target {} ]"), "]"),
    "graph.graphml": lambda n: encode_lines(
        '<graphml><graph edgedefault="undirected">', generate_nodes(n, '<node id="n{}"/>'),
        generate_edges(n, '<edge source="n{}" target="n{}"/>'), "</graph></graphml>"),
    "positions.csv": encode_positions,
    "latencies.csv": encode_latency_matrix,
}
LABEL_FILES = {"images.idx": "labels.idx", "stl_X.bin": "stl_y.bin"}


def create_file(directory: Path, name: str, size: int) -> Path:
    """Writes the file `name` and its label file, unless they exist, and returns its path."""
    path = directory / str(size) / name
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(ENCODERS[name](size))
        if name in LABEL_FILES:
            create_file(directory, LABEL_FILES[name], size)
    return path
