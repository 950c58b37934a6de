"""Times the catalog's first search (which makes the index) and later ones, beside SKiDL's own search.

Needs the sandbox image, which `make image` builds. SKiDL's first search takes minutes.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time

QUERIES = ["3.3V LDO SOT-23-5", "usb c 16 pin", "STM32F103C8T6", "10k resistor 0603", "N-channel mosfet"]
REPEATS = 10
# Timed inside the container, so that neither its start nor SKiDL's import counts against SKiDL.
SKIDL_SEARCH = """
import contextlib, io, json, sys, time
import skidl
seconds = []
for query in sys.argv[1:]:
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        skidl.search(query)
    seconds.append(time.perf_counter() - start)
print(json.dumps(seconds))
"""


def search_seconds(binary: str, cache: str, query: str) -> float:
    start = time.perf_counter()
    command = [binary, "parts", "search", query, "--json"]
    done = subprocess.run(command, env=os.environ | {"PIPELINE_CACHE": cache}, capture_output=True, check=True)
    elapsed = time.perf_counter() - start
    if not json.loads(done.stdout)["results"]:
        raise SystemExit(f"nothing found for {query}")
    return elapsed


def skidl_seconds() -> list[float]:
    listing = ["docker", "images", "--quiet", "--filter", "label=pipeline.sandbox=1"]
    image = subprocess.run(listing, capture_output=True, check=True, text=True).stdout.split()[0]
    variables = ["--env", "PYTHONPATH=/opt/skidl", "--env", "KICAD10_SYMBOL_DIR=/usr/share/kicad/symbols"]
    command = ["docker", "run", "--rm", "--network", "none", "--workdir", "/tmp", *variables, image]
    done = subprocess.run([*command, "python3", "-c", SKIDL_SEARCH, *QUERIES], capture_output=True, check=True)
    return [float(seconds) for seconds in json.loads(done.stdout.splitlines()[-1])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", required=True)
    parser.add_argument("--no-baseline", action="store_true", help="leave SKiDL out")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as cache:
        first = search_seconds(arguments.binary, cache, QUERIES[0])
        later = [search_seconds(arguments.binary, cache, query) for query in QUERIES * REPEATS]
    print(f"pipeline, first search with container start and indexing: {first:.2f} s")
    print(f"pipeline, later searches as whole processes: median {statistics.median(later) * 1e3:.1f} ms", end="")
    print(f", slowest {max(later) * 1e3:.1f} ms")
    if not arguments.no_baseline:
        baseline, *others = skidl_seconds()
        print(f"SKiDL, first search: {baseline:.1f} s, which is {baseline / first:.1f} times as long")
        print(f"SKiDL, later searches in the same process: median {statistics.median(others) * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
