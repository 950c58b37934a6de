"""Names of nets, parts and blocks, which SKiDL changes without a word when they collide."""

import sys
from typing import Any, NamedTuple

import skidl.net
import skidl.part
from skidl import Circuit, Net
from skidl.node import Node
from skidl.utilities import expand_buses, flatten, get_unique_name

from .findings import Finding, report, script_line


class Naming(NamedTuple):
    """A name that the script gave to a net, and the one that SKiDL made of it."""

    net: Any
    asked: str
    given: str
    line: int | None


class Merge(NamedTuple):
    nets: list[Any]
    line: int | None
    on_purpose: bool


namings: dict[Any, Naming] = {}
merges: dict[frozenset[Any], Merge] = {}
circuits: list[Any] = []


def name_net(nets: list[Any], attribute: str, prefix: str, asked: Any = None) -> Any:
    given = get_unique_name(nets, attribute, prefix, asked)
    net = sys._getframe(1).f_locals["self"]
    namings.pop(net, None)
    if isinstance(asked, str) and asked and not asked.startswith(("N$", "B$", "__NOCONNECT")):
        namings[net] = Naming(net, asked, given, script_line())
    return given


def name_part(parts: list[Any], attribute: str, prefix: str, asked: Any = None) -> Any:
    asked = f"{prefix}{asked}" if isinstance(asked, int) else asked
    given = get_unique_name(parts, attribute, prefix, asked)
    if asked and given != asked:
        first = [part for part in parts if part.ref == asked]
        where = f" since line {first[0]._line}" if first else ""
        message = f"the reference {asked} is in use{where}, so SKiDL would call this part {given}"
        fix = "give each part its own reference, or give none and let them be numbered"
        report(Finding("duplicate-reference", message, fix, parts=first, subject=asked))
    return given


def install() -> None:
    skidl.net.get_unique_name, skidl.part.get_unique_name = name_net, name_part
    plain_connect, plain_add_parts, plain_add_child = Net.connect, Circuit.add_parts, Node.add_child

    def connect(self: Any, *others: Any) -> Any:
        plain_connect(self, *others)
        named = [net for net in self.nets if net in namings]
        if len(named) > 1:
            on_purpose = any(isinstance(other, Net) for other in expand_buses(flatten(others)))
            merges.setdefault(frozenset(named), Merge(named, script_line(), on_purpose))
        return self

    def add_parts(self: Any, *parts: Any) -> None:
        for part in parts:
            part._line = script_line()
        if self not in circuits:
            circuits.append(self)
        plain_add_parts(self, *parts)

    def add_child(self: Any, child: Any) -> None:
        child._unnumbered = str(child.name)
        plain_add_child(self, child)

    Net.connect, Circuit.add_parts, Node.add_child = connect, add_parts, add_child


def block(part: Any) -> list[str]:
    """A subcircuit keeps its function's name, with its tag or a count where it is used more than once."""
    path = []
    for node in part.node.hiernodes[1:]:
        twins = [other for other in node.parent.children if other._unnumbered == node._unnumbered]
        count = next(index for index, other in enumerate(twins, 1) if other is node)
        tags = [getattr(other, "tag", None) for other in twins]
        mark = tags[count - 1] if all(tags) and len(set(tags)) == len(tags) else count
        path.append(node._unnumbered if len(twins) == 1 else f"{node._unnumbered}_{mark}")
    return path


def net_name(net: Any) -> str | None:
    """Of the names on a net, one that is fixed, else the outermost, else the first."""
    named = [namings[other] for other in net.nets if other in namings]
    if not named:
        return None
    order = list(namings)
    best = min(
        named,
        key=lambda it: (not getattr(it.net, "fixed_name", False), len(it.net.node.hiernodes), order.index(it.net)),
    )
    return best.given


def check(circuit: Any) -> None:
    """The driver cannot tell a rail from a signal, so `pipeline` raises these to errors where one is at stake."""
    first: dict[str, Naming] = {}
    for naming in namings.values():
        if naming.net.circuit is not circuit:
            continue
        earlier = first.setdefault(naming.asked, naming)
        if naming.given == naming.asked or naming.net in earlier.net.nets or not (naming.net.pins and earlier.net.pins):
            continue
        elsewhere = naming.net.node is not earlier.net.node and min(len(naming.net.pins), len(earlier.net.pins)) > 1
        severity = "note" if naming.line == earlier.line else "warning" if elsewhere else "error"
        message = f'Net("{naming.asked}") here is not the net of line {earlier.line}, but a new one, {naming.given}'
        fix = f'to share it, pass the first net in or write Net.fetch("{naming.asked}"); else give it its own name'
        nets = [naming.asked, naming.given]
        report(Finding("duplicate-net", message, fix, severity, naming.line, nets=nets))
    for merge in merges.values():
        names = sorted({namings[net].asked for net in merge.nets if net in namings})
        if len(names) > 1 and merge.nets[0].circuit is circuit:
            message = f"{' and '.join(names)} are joined into one net, {net_name(merge.nets[0])}"
            hint = None if merge.on_purpose else "a pin on this line is already on another net; connect each pin once"
            report(
                Finding("nets-merged", message, hint, "note" if merge.on_purpose else "warning", merge.line, nets=names)
            )
