"""SKiDL's electrical rules, on the library's pin types and whatever `do_erc` says.

Its complaints about drive are left out: `pipeline` works out for itself what drives a rail.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from skidl.pin import conflict_matrix, pin_types
from skidl.skidlbaseobj import ERROR, OK

from .extract import KINDS, Design, is_nc
from .findings import Finding
from .pins import label, listed


def described(pins: list[Any]) -> str:
    return ", ".join(f"pin {listed([pin])} of {label(pin.part)}" for pin in pins[:6])


def conflicts(name: str, pins: list[Any]) -> Iterator[Finding]:
    by_function = defaultdict(list)
    for pin in pins:
        by_function[pin._stock().function].append(pin)
    for one, other in itertools.combinations_with_replacement(sorted(by_function), 2):
        verdict = conflict_matrix[one][other][0]
        involved = by_function[one] + (by_function[other] if other != one else [])
        # Pins of one name on one part are one output on several pads.
        if verdict != OK and len({(id(pin.part), pin._stock().name) for pin in involved}) > 1:
            message = f"net {name} joins {KINDS[one]} to {KINDS[other]}: {described(involved)}"
            severity = "error" if verdict == ERROR else "warning"
            subject = f"{KINDS[one]},{KINDS[other]}"
            yield Finding(
                "pin-conflict", message, None, severity, involved[-1].part._line, pins=involved, subject=subject
            )


def open_pins(design: Design, part: Any) -> Iterator[Finding]:
    unused = [pin for pin in part.pins if id(pin) not in design.net_of]
    unpowered = [pin for pin in unused if pin._stock().function == pin_types.PWRIN]
    for pin in unpowered:
        message = f"power pin {listed([pin])} of {label(part)} is {'marked NC' if is_nc(pin) else 'not connected'}"
        # A part that has another supply may leave one open on purpose, a backup battery's for one.
        supplies = {design.net_of.get(id(other)) for other in part.pins if other._stock().function == pin_types.PWRIN}
        twin_fed = any(other.name == pin.name and id(other) in design.net_of for other in part.pins)
        severity = "warning" if is_nc(pin) and len(supplies - {None}) > 1 and not twin_fed else "error"
        yield Finding(
            "power-pin-open", message, "connect it to its rail", severity, part._line, [part], subject=pin.num
        )
    harmless = (pin_types.PWRIN, pin_types.NOCONNECT, pin_types.FREE)
    if forgotten := [pin for pin in unused if not is_nc(pin) and pin._stock().function not in harmless]:
        message = f"{label(part)} has pins that are neither connected nor marked NC: {listed(forgotten)}"
        fix = "connect them, or add `+= NC` for those that stay open on purpose"
        yield Finding("pins-unconnected", message, fix, "warning", part._line, [part])


def check(design: Design) -> Iterator[Finding]:
    for name, pins in design.nets.items():
        yield from conflicts(name, pins)
        if len({(id(pin.part), pin._stock().unit, pin._stock().place) for pin in pins}) == 1:
            message = f"net {name} reaches only {described(pins)}"
            fix = "connect its other end, or mark the pin with `+= NC`"
            yield Finding("single-pin-net", message, fix, "warning", pins[0].part._line, pins=pins)
    for part in design.parts:
        yield from open_pins(design, part)
