"""Strips boards of their tracks, routes them with `pipeline route`, and has a stock KiCad judge the result.

Boards are named directly or in a list, or drawn from a checkout of PCBench (https://github.com/PCBench/PCBench).
With none of those, they are KiCad's demos from the sandbox's image. With --peer, another router runs on the same
boards, such as "python KiCadRoutingTools/py_router/route.py {board} {out}".
"""

import argparse
import json
import math
import os
import random
import re
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from stock import image_of, output, running

DEMOS = [
    "ecc83/ecc83-pp",
    "complex_hierarchy/complex_hierarchy",
    "pic_programmer/pic_programmer",
    "stickhub/StickHub",
    "interf_u/interf_u",
    "kit-dev-coldfire-xilinx_5213/kit-dev-coldfire-xilinx_5213",
]
UPGRADE = "import pcbnew, sys; pcbnew.SaveBoard(sys.argv[2], pcbnew.LoadBoard(sys.argv[1]))"
RULES = (".kicad_pro", ".kicad_dru")
TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[()]')
WIRING = re.compile(r"\((segment|arc|via)\s")


@dataclass
class Result:
    open: int
    errors: int
    length: float
    vias: int
    seconds: float
    cpu: float

    @property
    def clean(self) -> bool:
        return self.open == 0 and self.errors == 0

    def __str__(self) -> str:
        return f"{self.open}/{self.errors}; {self.vias}; {self.length:.0f}; {self.seconds:.1f} ({self.cpu:.1f})"


def wiring(text: str) -> Iterator[tuple[int, int]]:
    """The spans of a board's tracks and vias."""
    depth = start = 0
    for token in TOKEN.finditer(text):
        if token[0] == "(":
            depth += 1
            start = token.start() if depth == 2 else start
        elif token[0] == ")":
            depth -= 1
            if depth == 1 and WIRING.match(text, start):
                yield start, token.end()


def stripped(text: str) -> str:
    cuts = [0, *(at for span in wiring(text) for at in span), len(text)]
    return "".join(text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))


def copper(text: str) -> tuple[float, int]:
    """Track length in millimetres, with an arc as its two chords, and the number of vias."""
    length, vias = 0.0, 0
    for start, end in wiring(text):
        points = [(float(x), float(y)) for x, y in re.findall(r"\((?:start|mid|end) (\S+) (\S+?)\)", text[start:end])]
        length += sum(map(math.dist, points, points[1:]))
        vias += text.startswith("(via", start)
    return length, vias


def check(board: Path, container: str) -> tuple[int, set[str]]:
    """The number of open connections, and the errors. `container` sees the board under the same path."""
    drc = ["kicad-cli", "pcb", "drc", "--refill-zones", "--severity-error", "--format", "json", "-o", "drc.json"]
    output("docker", "exec", "--workdir", str(board.parent), container, *drc, board.name)
    report = json.loads((board.parent / "drc.json").read_text())
    errors = {
        str((error["type"], sorted((item["description"], *item["pos"].values()) for item in error["items"])))
        for error in report["violations"]
        # Among overlapping pads, KiCad names different pairs from run to run.
        if any(item["description"].startswith(("Track", "Via", "Zone")) for item in error["items"])
    }
    return len(report["unconnected_items"]), errors


def run(command: list[str], source: Path, scratch: Path, container: str, limit: int) -> Result | None:
    """Routes a stripped copy of `source`; `command` has {board} and {out} in it."""
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        board, out = Path(name, "bare.kicad_pcb"), Path(name, "routed.kicad_pcb")
        board.write_text(stripped(source.read_text(errors="replace")))

        def restore_rules() -> None:
            for suffix in RULES:
                for copy in (board, out):
                    copy.with_suffix(suffix).unlink(missing_ok=True)
                    if source.with_suffix(suffix).exists():
                        shutil.copy(source.with_suffix(suffix), copy.with_suffix(suffix))

        restore_rules()
        start, before = time.perf_counter(), os.times()
        try:
            subprocess.run([word.format(board=board, out=out) for word in command], capture_output=True, timeout=limit)
        except subprocess.TimeoutExpired:
            return None
        seconds, after = time.perf_counter() - start, os.times()
        if not out.exists():
            return None
        # A router may have loosened them.
        restore_rules()
        unconnected, errors = check(out, container)
        errors -= check(board, container)[1] if errors else set()
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        return Result(unconnected, len(errors), *copper(out.read_text(errors="replace")), seconds, cpu)


def upgraded(source: Path, scratch: Path, container: str) -> Path:
    """A board from before KiCad 6 as today's KiCad saves it, with its rules in a project. The peer reads no other."""
    if "(module " not in source.read_text(errors="replace"):
        return source
    old, new = Path(tempfile.mkdtemp(dir=scratch), "old.kicad_pcb"), Path(tempfile.mkdtemp(dir=scratch), source.name)
    shutil.copy(source, old)
    output("docker", "exec", container, "python3", "-c", UPGRADE, str(old), str(new))
    return new


def draw(folder: Path, count: int, seed: int, without: Path | None) -> list[Path]:
    used = set(without.read_text().splitlines()) if without else set()
    boards = sorted(folder.glob("[a-lA-L]*/processed.kicad_pcb"))
    return random.Random(seed).sample([board for board in boards if board.parent.name not in used], count)


def demos(scratch: Path, container: str) -> list[Path]:
    for demo in DEMOS:
        output("docker", "cp", f"{container}:/usr/share/kicad/demos/{Path(demo).parent}", str(scratch))
    return [scratch / f"{demo}.kicad_pcb" for demo in DEMOS]


def compare(args: argparse.Namespace, boards: list[Path], scratch: Path, container: str) -> None:
    command = [args.binary, "route", "{board}", "--out", "{out}", "--time-limit", str(args.time_limit)]
    print("Cells: open/new errors; vias; track mm; seconds (CPU seconds outside containers)", flush=True)
    finished: list[tuple[Result, float, int]] = []
    ratios = []
    sound = []
    for board in boards:
        length, vias = copper(board.read_text(errors="replace"))
        ours = run(command, board, scratch, container, 2 * args.time_limit + 120)
        line = f"{board.parent.name} | designer {vias}; {length:.0f} | pipeline {ours or 'no board'}"
        # Many old boards break today's rules as designed, and some cannot be routed at all under them.
        designed_copy = run(["cp", str(board), "{out}"], board, scratch, container, 60)
        if designed_copy and designed_copy.clean:
            sound.append(bool(ours and ours.clean))
        if ours and ours.clean:
            finished.append((ours, length, vias))
        else:
            line += f" | the designer's own tracks {designed_copy or 'no board'}"
        if args.peer:
            theirs = run(
                shlex.split(args.peer), upgraded(board, scratch, container), scratch, container, args.peer_limit
            )
            line += f" | peer {theirs or 'no board'}"
            if ours and ours.clean and theirs and theirs.open == 0:
                ratios.append(theirs.seconds / ours.seconds)
                line += f" | {ratios[-1]:.1f}x, mean so far {statistics.geometric_mean(ratios):.1f}x"
        print(line, flush=True)

    print(f"finished with no new error: {len(finished)} of {len(boards)}")
    print(f"of the boards whose designer's tracks pass the same check: {sum(sound)} of {len(sound)}")
    laid, designed = sum(row[0].length for row in finished), sum(row[1] for row in finished)
    print(f"track mm on those: {laid:.0f}, designers {designed:.0f}")
    print(f"vias on those: {sum(row[0].vias for row in finished)}, designers {sum(row[2] for row in finished)}")
    if ratios:
        print(f"times faster than the peer: {statistics.geometric_mean(ratios):.1f} on {len(ratios)} boards")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("boards", nargs="*", type=Path)
    parser.add_argument("--list", type=Path, help="a file of boards' paths, one a line")
    parser.add_argument("--binary", default="pipeline")
    parser.add_argument("--image", help="a Docker image with kicad-cli; the sandbox's by default")
    parser.add_argument("--time-limit", type=int, default=600)
    parser.add_argument("--peer", help="another router's command, with {board} and {out}")
    parser.add_argument("--peer-limit", type=int, default=120, help="seconds after which the peer is stopped")
    parser.add_argument("--pcbench", type=Path, help="PCBench's PCBs folder")
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--without", type=Path, help="a file of PCBench names to leave out, one a line")
    args = parser.parse_args()
    boards = args.boards + ([Path(line) for line in args.list.read_text().splitlines() if line] if args.list else [])
    boards += draw(args.pcbench, args.count, args.seed, args.without) if args.pcbench else []
    user = ["--user", f"{os.getuid()}:{os.getgid()}", "--env", "HOME=/tmp", "--env", "KICAD_CONFIG_HOME=/tmp"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        running(args.image or image_of(args.binary), "--volume", f"{scratch}:{scratch}", *user) as container,
    ):
        compare(args, boards or demos(Path(scratch), container), Path(scratch), container)


if __name__ == "__main__":
    main()
