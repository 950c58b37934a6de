"""Times what users wait for through the command line, a batch and MCP, on a usual design and one ten times its size.

No time is a model's: the answers are ready, and go in through `handoff` or from a recording.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import amplifier
from amplifier import Json

QUERY = "3.3V LDO SOT-23-5"


def expect(result: Json) -> Json:
    if result["status"] not in ("ok", "waiting"):
        raise SystemExit(json.dumps(result, indent=1))
    return result


def finished(result: Json) -> None:
    if result["status"] != "ok":
        request = Path(result["request"]).read_text().split("## Schema")[0]
        raise SystemExit(f"more was asked than there are answers:\n{request[-2000:]}")


class Terminal:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder = binary, folder

    def __call__(self, *words: str) -> Json:
        done = subprocess.run([self.binary, *words, "--json"], cwd=self.folder, capture_output=True, check=False)
        return expect(json.loads(done.stdout))

    def answer(self, project: str, answers: list[Json]) -> None:
        for answer in answers:
            (self.folder / "answer.json").write_text(json.dumps(answer))
            result = self("resume", project, "--answer", "answer.json")
        finished(result)


class Host:
    """An MCP host with one call under way at a time."""

    def __init__(self, server: "subprocess.Popen[str]") -> None:
        self.server = server
        client = {"name": "benchmark", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
        self.send({"method": "notifications/initialized"})

    def send(self, message: Json) -> None:
        print(json.dumps({"jsonrpc": "2.0"} | message), file=self.server.stdin, flush=True)

    def request(self, method: str, params: Json) -> Json:
        self.send({"id": time.monotonic_ns(), "method": method, "params": params})
        reply: Json = next(message for message in map(json.loads, self.server.stdout or []) if "id" in message)
        return reply

    def __call__(self, tool: str, **arguments: object) -> Json:
        return expect(self.request("tools/call", {"name": tool, "arguments": arguments})["result"]["structuredContent"])

    def answer(self, result: Json, answers: list[Json]) -> None:
        for answer in answers:
            result = self("answer", folder=result["folder"], answer=answer)
        finished(result)


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def __call__(self, what: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[what].append(time.perf_counter() - start)


def forget_checks() -> None:
    shutil.rmtree(Path(os.environ["PIPELINE_CACHE"], "checks"), ignore_errors=True)


def through_terminal(pipeline: Terminal, channels: int, timed: Stopwatch) -> None:
    with timed("Brief to fab files | command line, `handoff`"):
        pipeline("run", "--brief", "bank/brief.md", "--model", "handoff", "--out", "cli")
        pipeline.answer("cli", amplifier.run_answers(channels))
    pipeline("record", "cli", "--brief", "bank/brief.md")
    with timed("Brief to fab files | batch of one"):
        pipeline("batch", "bank", "--model", "recorded", "--out", "batch")
    with timed("The same, with nothing changed | batch of one"):
        pipeline("batch", "bank", "--model", "recorded", "--out", "batch")
    with timed("Script to checked schematic | command line"):
        pipeline("build", "cli/design.py", "--out", "built", "--until", "schematic")
    forget_checks()
    with timed("`check` | command line"):
        pipeline("check", "cli")
    with timed("`check`, with nothing changed | command line"):
        pipeline("check", "cli")
    with timed("`do`, changing a value | command line"):
        pipeline("do", amplifier.CHANGE, "--project", "cli", "--model", "handoff")
        pipeline.answer("cli", amplifier.change_answers())
    with timed("`sync` | command line"):
        pipeline("sync", "cli")
    with timed("`export bom` | command line"):
        pipeline("export", "bom", "cli", "--supplier", "jlcpcb")
    with timed("`export fab` | command line"):
        pipeline("export", "fab", "cli")
    with timed("Part search | command line"):
        pipeline("parts", "search", QUERY)


def through_mcp(host: Host, channels: int, timed: Stopwatch) -> None:
    with timed("Brief to fab files | MCP"):
        host.answer(host("run", brief_path="bank/brief.md", out="mcp"), amplifier.run_answers(channels))
    forget_checks()
    with timed("`check` | MCP"):
        host("check", project="mcp")
    with timed("`check`, with nothing changed | MCP"):
        host("check", project="mcp")
    with timed("`do`, changing a value | MCP"):
        host.answer(host("do", request=amplifier.CHANGE, project="mcp"), amplifier.change_answers())
    with timed("`sync` | MCP"):
        host("sync", project="mcp")
    with timed("Part search | MCP"):
        host("search_parts", query=QUERY)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--channels", type=int, nargs="+", default=[2, 20], help="of ten parts each")
    parser.add_argument("--keep", type=Path, help="a new folder that gets the projects")
    arguments = parser.parse_args()
    binary, timed = arguments.binary.resolve(), Stopwatch()
    os.environ.setdefault("PIPELINE_CACHE", str(Path(__file__).parent.parent / "target" / "bench-cache"))
    for channels in arguments.channels:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "bank").mkdir()
            (folder / "bank/brief.md").write_text(amplifier.BRIEF)
            pipeline = Terminal(binary, folder)
            # Makes the catalog's index, if need be, so that no timed run does.
            pipeline("parts", "search", "resistor")
            through_terminal(pipeline, channels, timed)
            pipe = subprocess.PIPE
            with subprocess.Popen([binary, "mcp", folder], stdin=pipe, stdout=pipe, text=True) as server:
                through_mcp(Host(server), channels, timed)
            if arguments.keep:
                shutil.copytree(folder, arguments.keep / str(channels))

    print("| What | Through |", *(f"{amplifier.parts(channels)} parts |" for channels in arguments.channels))
    print("| --- " * (2 + len(arguments.channels)) + "|")
    order = list(dict.fromkeys(what.split(" | ")[0] for what in timed.seconds))
    for what, seconds in sorted(timed.seconds.items(), key=lambda row: order.index(row[0].split(" | ")[0])):
        print(f"| {what} |", *(f"{each:.2f} s |" for each in seconds))


if __name__ == "__main__":
    main()
