"""Times a batch through `verify` against a slow, unreliable provider, beside one brief at a time.

The provider is on loopback and answers from an example's recording. It takes `--delay` seconds for every call and
answers one in ten with 429 or 500. One at a time is measured on `--serial` briefs and scaled to the batch's size.
Nothing else should start pipeline's containers meanwhile, as they would be counted.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

STAGES = {
    "planner": "plan",
    "part_selector": "select_parts",
    "doc_agent": "docs",
    "code_generator": "generate",
    "reviewer": "verify/review",
}
SMALL_BATCH = 10


class Provider(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, recording: Path, delay: float) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.recording, self.delay = recording, delay
        self.lock = threading.Lock()
        self.requests = 0
        self.answered: dict[tuple[str, str], int] = defaultdict(int)

    def respond(self, request: dict[str, Any]) -> tuple[int, object]:
        agent = request["response_format"]["json_schema"]["name"]
        order = re.search(r"Order number (\d+)", request["messages"][1]["content"])
        if order is None:
            return 400, {"error": {"message": f"{agent} was not shown the brief"}}
        with self.lock:
            self.requests += 1
            if self.requests % 10 == 0:
                return 429 if self.requests % 20 else 500, {"error": {"message": "try again"}}
            self.answered[order[1], agent] += 1
            sequence = self.answered[order[1], agent]
        path = self.recording / f"{STAGES.get(agent, f'verify/{agent}')}.{sequence}.json"
        if not path.exists():
            return 400, {"error": {"message": f"the recording has no {path.name}"}}
        return 200, {"choices": [{"finish_reason": "stop", "message": {"content": path.read_text()}}]}


class Handler(BaseHTTPRequestHandler):
    server: Provider

    def do_POST(self) -> None:
        status, body = self.server.respond(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        time.sleep(self.server.delay)
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        pass


@dataclass
class Measured:
    briefs: int
    seconds: float
    megabytes: float
    requests: int
    most_containers: int
    containers_left: int

    def __str__(self) -> str:
        return (
            f"{self.briefs} briefs in {self.seconds:.1f} s, {self.requests} requests, peak {self.megabytes:.0f} MB "
            f"and {self.most_containers} containers, {self.containers_left} left"
        )


def containers() -> set[str]:
    listing = ["docker", "ps", "--all", "--quiet", "--filter", "label=pipeline.sandbox=1"]
    return set(subprocess.run(listing, capture_output=True, check=True, text=True).stdout.split())


def measure(binary: Path, example: Path, delay: float, briefs: int, options: list[str]) -> Measured:
    with tempfile.TemporaryDirectory() as name, Provider(example / "recording", delay) as provider:
        folder = Path(name)
        (folder / "briefs").mkdir()
        text = (example / "brief.md").read_text()
        for number in range(briefs):
            (folder / "briefs" / f"b{number}.md").write_text(f"{text}\nOrder number {number}.\n")
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        variables = os.environ | {"PIPELINE_MODEL__COMPAT__BASE_URL": f"http://127.0.0.1:{provider.server_port}/v1"}
        command = [str(binary), "batch", "briefs", "--out", "out", "--until", "verify", "--model", "compat:loopback"]
        before, counts, done = containers(), [0], threading.Event()

        def watch() -> None:
            while not done.wait(2):
                counts.append(len(containers() - before))

        threading.Thread(target=watch, daemon=True).start()
        with (folder / "log").open("w") as log:
            start = time.perf_counter()
            batch = subprocess.Popen([*command, *options], cwd=folder, env=variables, stdout=log, stderr=log)
            _, status, usage = os.wait4(batch.pid, 0)
            seconds = time.perf_counter() - start
        done.set()
        provider.shutdown()
        if status != 0:
            raise SystemExit(f"not every brief passed:\n{(folder / 'log').read_text()[-3000:]}")
        megabytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
        return Measured(briefs, seconds, megabytes, provider.requests, max(counts), len(containers() - before))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--example", type=Path, default=Path(__file__).parent.parent / "examples" / "usb-c-power")
    parser.add_argument("--briefs", type=int, default=100)
    parser.add_argument("--serial", type=int, default=4, help="briefs on which one at a time is measured")
    parser.add_argument("--delay", type=float, default=5, help="seconds for each call")
    arguments = parser.parse_args()
    common = (arguments.binary.resolve(), arguments.example, arguments.delay)
    # Makes the catalog's index, if need be, so that no timed run does.
    subprocess.run([common[0], "parts", "search", "resistor"], capture_output=True, check=True)

    serial = measure(*common, arguments.serial, ["--jobs", "1"])
    print(f"one at a time: {serial}")
    if arguments.briefs > SMALL_BATCH:
        print(f"together: {measure(*common, SMALL_BATCH, [])}")
    whole = measure(*common, arguments.briefs, [])
    print(f"together: {whole}")
    scaled = serial.seconds / serial.briefs * whole.briefs
    print(f"{scaled / whole.seconds:.1f} times faster than one at a time ({scaled:.0f} s, scaled from {serial.briefs})")


if __name__ == "__main__":
    main()
