"""Findings, placed at the line of the script that caused them."""

import difflib
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any

SCRIPT = "design.py"
MAX_FINDINGS = 200

Json = dict[str, Any]


@dataclass
class Finding:
    """Holds SKiDL's own objects, because references and net names are final only at the end."""

    code: str
    message: str
    fix: str | None = None
    severity: str = "error"
    line: int | None = None
    parts: Sequence[Any] = ()
    pins: Sequence[Any] = ()
    nets: Sequence[str] = ()
    subject: str | None = None


found: list[Finding] = []


def script_line(frame: FrameType | None = None) -> int | None:
    """The line of the script that is running now."""
    frame = frame or sys._getframe()
    while frame and frame.f_code.co_filename != SCRIPT:
        frame = frame.f_back
    return frame.f_lineno if frame else None


def report(finding: Finding) -> None:
    """Records a finding once, however often a loop repeats it."""
    finding.line = finding.line or script_line()
    known = any((other.line, other.message) == (finding.line, finding.message) for other in found)
    if not known and (len(found) < MAX_FINDINGS or finding.severity == "error" and len(found) < 2 * MAX_FINDINGS):
        found.append(finding)


def nearest(wanted: str, names: Iterable[str], most: int = 4) -> list[str]:
    """The names that hold `wanted` or are spelt like it, the likeliest first."""

    def plain(name: str) -> str:
        return "".join(letter for letter in name.lower() if letter not in "~{}*_ ")

    def likeness(name: str) -> float:
        other = plain(name)
        holds = len(target) > 1 and target in other
        return difflib.SequenceMatcher(None, target, other).ratio() + 0.3 * holds + (target in other.split("/"))

    target = plain(wanted[:200])
    ranked = sorted((-likeness(name), name) for name in set(names) if name)
    return [name for score, name in ranked[:most] if -score >= max(0.55, -ranked[0][0] - 0.25)]


def did_you_mean(names: Sequence[str]) -> str | None:
    return "did you mean " + " or ".join(f'"{name}"' for name in names) + "?" if names else None
