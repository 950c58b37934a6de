"""Runs `design.py` in the working folder and writes `result.json`. Each run is a process of its own."""

import builtins
import gc
import io
import json
import logging
import os
import random
import signal
import sys
import traceback
import types
from pathlib import Path
from typing import Any, NoReturn

import skidl
from skidl import erc as skidl_erc
from skidl.logger import ActiveLogger, erc_logger, rt_logger

from . import erc, library, names, pins
from .extract import Design
from .findings import SCRIPT, Finding, Json, found, report, script_line

MAX_PRINTED = 1 << 20
OUTPUTS = ["netlist", "pcb", "xml", "schematic", "svg", "graph", "dot"]
SKIPPED = ["ERC", "backup_parts", *(f"generate_{output}" for output in OUTPUTS)]
SEARCHES = ["search", "search_parts", "search_footprints", "search_footprints_iter", "show", "show_part"]
OWN_CHECKS = (skidl_erc.dflt_circuit_erc, skidl_erc.dflt_part_erc, skidl_erc.dflt_net_erc)

result_path = Path()


def finish(design: Design | None = None) -> NoReturn:
    signal.setitimer(signal.ITIMER_PROF, 0)

    def plain(finding: Finding) -> Json:
        parts = [*finding.parts, *(pin.part for pin in finding.pins)]
        references = [(design.references if design else {}).get(id(part), part.ref) for part in parts]
        nets = [*finding.nets, *((design.net_of if design else {}).get(id(pin)) for pin in finding.pins)]
        return {
            **{key: getattr(finding, key) for key in ("code", "fix", "severity", "line", "subject")},
            "message": finding.message[:2000],
            "refs": list(dict.fromkeys(str(name) for name in references if name)),
            "nets": list(dict.fromkeys(filter(None, nets))),
        }

    result = {
        "circuit": design.circuit() if design else None,
        "erc": [plain(finding) for finding in erc.check(design)] if design else [],
        "findings": [plain(finding) for finding in found],
    }
    result_path.write_bytes(json.dumps(result, ensure_ascii=False).encode(errors="replace"))
    os._exit(0)


def stop(finding: Finding) -> NoReturn:
    """Ends the run at once, since an exception could be caught by the very loop that is at fault."""
    finding.line = finding.line or script_line()
    found.append(finding)
    finish()


class Printed(io.StringIO):
    """Counts what the script prints, and keeps none of it."""

    count = 0

    def write(self, text: str) -> int:
        self.count += len(text)
        if self.count > MAX_PRINTED:
            stop(Finding("output-flood", "the script printed more than 1 MiB", "remove the printing"))
        return len(text)


class Logged(logging.Handler):
    """What SKiDL only logs before it carries on."""

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage().strip()
        if message.startswith("Attaching part template"):
            fix = "call the template to make a part, and connect that: r = template()"
            report(Finding("template-connected", "a pin of a template is connected, which has no effect", fix))
        elif record.levelno >= logging.ERROR:
            report(Finding("skidl-error", message))


def skip(*_arguments: Any, **_options: Any) -> str:
    return ""


def raise_quietly(_logger: Any, kind: type[Exception], message: str) -> NoReturn:
    raise kind(message)


def install() -> None:
    for logger in (rt_logger, erc_logger):
        logger.stop_file_output()
        logger.handlers[:] = [Logged()]
    skidl.logger.SkidlLogger.get_trace = skip
    skidl.logger.SkidlLogger.raise_ = ActiveLogger.raise_ = raise_quietly
    skidl.circuit.get_skidl_trace = skidl.node.get_skidl_trace = list
    skidl.config.query_backup_lib = False
    # `pipeline` makes these files and runs these checks itself, once the script has ended.
    for name in SKIPPED:
        setattr(skidl.Circuit, name, skip)
    for name in SKIPPED + SEARCHES:
        setattr(skidl, name, skip)
        setattr(skidl.skidl, name, skip)
    for module in (library, pins, names):
        module.install()
    gc.freeze()


def failure(error: BaseException) -> Finding:
    if isinstance(error, library.NotInLibraryError):
        finding: Finding = error.args[0]
        return finding
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == SCRIPT]
    line = lines[-1] if lines else getattr(error, "lineno", None)
    if isinstance(error, MemoryError):
        fix = "look for a loop or a list that grows without end"
        return Finding("out-of-memory", "the script went past its memory limit", fix, line=line)
    if isinstance(error, SystemExit):
        return Finding("script-exited", f"the script gave up with exit({error.code!r})", line=line)
    said = list(traceback.TracebackException.from_exception(error, limit=0).format_exception_only())
    return Finding("script-error", said[-1].strip(), line=line, subject=type(error).__name__)


def execute() -> None:
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__, sys.argv = SCRIPT, [SCRIPT]
    sys.path.append(os.getcwd())
    try:
        exec(compile(Path(SCRIPT).read_bytes(), SCRIPT, "exec"), vars(module))
    except SystemExit as ended:
        if ended.code not in (0, None):
            raise


def conclude() -> Design | None:
    default = vars(builtins)["default_circuit"]
    circuit = next((circuit for circuit in [default, *reversed(names.circuits)] if circuit.parts), None)
    if circuit is None:
        fix = "create parts with Part(), and call the functions that hold them"
        report(Finding("no-parts", "the script ran to its end and made no parts", fix))
        return None
    circuit._eval_erc_assertions()
    for owner in [circuit, *circuit.parts, *circuit.nets]:
        for own_check in owner.erc_list:
            if own_check not in OWN_CHECKS:
                own_check(owner)
    names.check(circuit)
    design = Design(circuit)
    design.check_stacks()
    return design


def run(cpu_seconds: int) -> None:
    global result_path
    result_path = Path("result.json").absolute()
    sys.stdin, sys.stdout = io.StringIO(), Printed()
    sys.stderr = sys.stdout
    random.seed(0)
    slow = Finding("script-timeout", f"the script was still running after {cpu_seconds} s", "look for an endless loop")
    signal.signal(signal.SIGPROF, lambda *_: stop(slow))
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    # Given back when memory runs out, so that there is room to say so.
    reserve = bytes(32 << 20)
    try:
        execute()
        finish(conclude())
    except BaseException as error:
        del reserve
        stop(failure(error))


install()
