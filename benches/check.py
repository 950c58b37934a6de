"""Times `pipeline check` against kicad-cli's ERC and then DRC with its default library tables.

Both run KiCad from the same image, on KiCad's demos. The baseline's time is taken inside a running
container, so it pays for neither the container's start nor the copying of files; `check` pays for both.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from stock import image_of, output, running

DEMOS = {
    "interf_u": "interf_u",
    "pic_programmer": "pic_programmer",
    "complex_hierarchy": "complex_hierarchy",
    "stickhub": "StickHub",
    "video": "video",
}
BASELINE = """
export KICAD_CONFIG_HOME=/tmp/config
mkdir -p /tmp/config/10.0 && cp /usr/share/kicad/template/*-lib-table /tmp/config/10.0/
cd "/usr/share/kicad/demos/$1"
start=$(date +%s.%N)
kicad-cli sch erc -o /tmp/erc "$2.kicad_sch" >&2 && kicad-cli pcb drc --schematic-parity -o /tmp/drc "$2.kicad_pcb" >&2
echo "$start $(date +%s.%N)"
"""


def baseline(container: str, demo: str) -> float:
    start, end = output("docker", "exec", container, "sh", "-ec", BASELINE, "sh", demo, DEMOS[demo]).split()
    return float(end) - float(start)


def check(binary: str, folder: Path, *options: str) -> float:
    start = time.perf_counter()
    result = subprocess.run([binary, "check", str(folder), "--json", *options], capture_output=True, check=False)
    elapsed = time.perf_counter() - start
    document = json.loads(result.stdout)
    if document["status"] != "ok":
        raise SystemExit(f"{folder.name}: {document['message']}")
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="pipeline")
    parser.add_argument("--runs", type=int, default=3, help="the median of this many is shown")
    parser.add_argument("demos", nargs="*", default=list(DEMOS))
    arguments = parser.parse_args()
    binary, runs = arguments.binary, range(arguments.runs)
    with running(image_of(binary)) as container:
        print(f"{'demo':20}{'kicad-cli':>11}{'check':>9}{'ratio':>8}{'unchanged':>11}")
        for demo in arguments.demos:
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch, demo)
                output("docker", "cp", f"{container}:/usr/share/kicad/demos/{demo}", str(folder))
                output(binary, "init", str(folder))
                theirs = statistics.median(baseline(container, demo) for _ in runs)
                ours = statistics.median(check(binary, folder, "--no-cache") for _ in runs)
                unchanged = statistics.median(check(binary, folder) for _ in runs)
                print(f"{demo:20}{theirs:10.1f}s{ours:8.2f}s{theirs / ours:7.1f}x{unchanged:10.3f}s", flush=True)


if __name__ == "__main__":
    main()
