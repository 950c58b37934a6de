"""The container's only long-lived process: runs the jobs that arrive on standard input.

A frame, in either direction, is a line of JSON followed by the bytes of the files that it lists.
The worker ends when its input does, which is what removes the container after a `kill -9`.

A script shares its user with the worker, so three things keep it in its place. The worker is
process 1, which no signal from inside can reach, and cannot be traced. A script runs alone. After
it, every other process is killed and every writable file removed.
"""

import contextlib
import ctypes
import functools
import importlib
import json
import os
import queue
import resource
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

Header = dict[str, Any]
Files = dict[str, bytes]

SCRATCH = Path("/tmp")
MAX_COMMAND_OUTPUT = 32 << 20
MAX_SCRIPT_OUTPUT = 1 << 20
MAX_SCRIPT_FILE = 64 << 20
PR_SET_DUMPABLE = 4
LIMITS = [getattr(resource, name) for name in dir(resource) if name.startswith("RLIMIT_")]

jobs: queue.SimpleQueue[tuple[Header, Files]] = queue.SimpleQueue()
replying = threading.Lock()
driver_sources: Files = {}


def receive() -> None:
    with open(os.dup(0), "rb") as stream:
        while (line := stream.readline()).endswith(b"\n"):
            header = json.loads(line)
            jobs.put((header, {name: stream.read(size) for name, size in header["files"]}))
    os._exit(0)


def reply(header: Header, files: Files) -> None:
    header["files"] = [(name, len(content)) for name, content in files.items()]
    with replying:
        sys.stdout.buffer.writelines([json.dumps(header).encode(), b"\n", *files.values()])
        sys.stdout.buffer.flush()


def unpack(files: Files, folder: Path) -> None:
    folder.mkdir()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def collect(patterns: list[str], folder: Path) -> Files:
    found = sorted({path for pattern in patterns for path in folder.glob(pattern)})
    plain = [path for path in found if path.is_file() and path.resolve() == path and os.access(path, os.R_OK)]
    return {str(path.relative_to(folder)): path.read_bytes() for path in plain}


def supervise(pid: int, pipes: list[int], wait: Callable[[], int], seconds: float, limit: int) -> Header:
    """Reads a child's two streams to their end, and stops it if it takes too long or says too much."""
    output = {pipe: bytearray() for pipe in pipes}
    stopped: list[str] = []

    def stop(reason: str) -> None:
        stopped.append(reason)
        for kill in (os.kill, os.killpg):
            with contextlib.suppress(ProcessLookupError):
                kill(pid, signal.SIGKILL)

    timer = threading.Timer(seconds, stop, ["timed_out"])
    timer.start()
    with selectors.DefaultSelector() as selector:
        for pipe in pipes:
            selector.register(pipe, selectors.EVENT_READ)
        while selector.get_map() and not stopped:
            for key, _ in selector.select(1):
                chunk = os.read(key.fd, 1 << 16)
                output[key.fd] += chunk
                if not chunk:
                    selector.unregister(key.fd)
                elif len(output[key.fd]) > limit:
                    stop("flooded")
    status = wait()
    timer.cancel()
    timer.join()
    stdout, stderr = (output[pipe].decode(errors="replace") for pipe in pipes)
    ending = stopped[0] if stopped else {"exited": status} if status >= 0 else {"killed": -status}
    return {"ending": ending, "stdout": stdout, "stderr": stderr}


def run_command(job: Header, folder: Path) -> Header:
    # A home of its own, so that no job sees the settings or library tables of another.
    home = str(folder.parent)
    try:
        child = subprocess.Popen(
            job["command"],
            cwd=folder,
            env=os.environ | {"HOME": home, "TMPDIR": home, "KICAD_CONFIG_HOME": f"{home}/config"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        return {"ending": {"exited": 127}, "stdout": "", "stderr": str(error)}
    with child:
        assert child.stdout and child.stderr
        pipes = [child.stdout.fileno(), child.stderr.fileno()]
        return supervise(child.pid, pipes, child.wait, job["seconds"], MAX_COMMAND_OUTPUT)


@functools.cache
def driver() -> ModuleType:
    """Imports SKiDL and the driver once; each script then starts as a fork of this process."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.redirect_stdout(sys.stderr):
        unpack(driver_sources, Path(folder, "driver"))
        sys.path[:0] = [folder, "/opt/skidl"]
        module = importlib.import_module("driver.main")
        sys.path.remove(folder)
    return module


def confine(job: Header, folder: Path, stdout: int, stderr: int) -> None:
    os.setsid()
    for source, target in ((os.open(os.devnull, os.O_RDONLY), 0), (stdout, 1), (stderr, 2)):
        os.dup2(source, target)
    os.closerange(3, 1024)
    os.chdir(folder)
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    for kind, most in (
        (resource.RLIMIT_AS, in_use + job["memory"]),
        (resource.RLIMIT_CPU, job["cpu_seconds"] + 5),
        (resource.RLIMIT_FSIZE, MAX_SCRIPT_FILE),
        (resource.RLIMIT_NPROC, 0),
    ):
        resource.setrlimit(kind, (most, most))


def run_script(job: Header, folder: Path) -> Header:
    main = driver()
    (stdout, to_stdout), (stderr, to_stderr) = os.pipe(), os.pipe()
    if not (pid := os.fork()):
        try:
            confine(job, folder, to_stdout, to_stderr)
            main.run(job["cpu_seconds"])
            os._exit(0)
        except BaseException:
            os.write(2, traceback.format_exc().encode(errors="replace"))
        finally:
            os._exit(1)
    os.close(to_stdout)
    os.close(to_stderr)

    def wait() -> int:
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    result = supervise(pid, [stdout, stderr], wait, job["seconds"], MAX_SCRIPT_OUTPUT)
    os.close(stdout)
    os.close(stderr)
    with contextlib.suppress(ProcessLookupError):
        os.kill(-1, signal.SIGKILL)
    return result


def serve(job: Header, files: Files, run: Callable[[Header, Path], Header]) -> None:
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
            folder = Path(home, "job")
            unpack(files, folder)
            result = run(job, folder)
            collected = collect(job["collect"], folder)
        reply({"id": job["id"], "output": result}, collected)
    except Exception as error:
        reply({"id": job["id"], "error": f"{type(error).__name__}: {error}"}, {})


def own_state() -> object:
    """What a process of the same user can change about this one."""
    limits = [resource.getrlimit(kind) for kind in LIMITS]
    return limits, os.getpriority(os.PRIO_PROCESS, 0), os.sched_getscheduler(0), os.sched_getaffinity(0)


def serve_script(job: Header, files: Files) -> None:
    before = own_state()
    serve(job, files, run_script)
    for path in SCRATCH.iterdir():
        if path.is_dir(follow_symlinks=False):
            shutil.rmtree(path)
        else:
            path.unlink()
    if own_state() != before:
        raise RuntimeError("a script changed the worker's limits")


def main() -> None:
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=receive, daemon=True).start()
    running: list[threading.Thread] = []
    while True:
        job, files = jobs.get()
        match job["kind"]:
            case "driver":
                driver_sources.update(files)
            case "command":
                running = [thread for thread in running if thread.is_alive()]
                running.append(threading.Thread(target=serve, args=(job, files, run_command)))
                running[-1].start()
            case "script":
                for thread in running:
                    thread.join()
                serve_script(job, files)


if __name__ == "__main__":
    try:
        main()
    except BaseException:
        # A worker that cannot vouch for its container ends it; `pipeline` starts another.
        traceback.print_exc()
        os._exit(1)
