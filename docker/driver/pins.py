"""Looking up pins, where SKiDL drops a name that it does not know and takes all that it half knows."""

import difflib
import functools
import sys
from typing import Any

from skidl import Bus, Net, Part, Pin, Rgx
from skidl.netpinlist import NetPinList
from skidl.pin import pin_types
from skidl.utilities import expand_indices, flatten, from_iadd, list_or_scalar

from .findings import SCRIPT, Finding, did_you_mean, nearest, report

SHARED_BY_UNITS = {pin_types.PWRIN, pin_types.PWROUT, pin_types.NOCONNECT, pin_types.FREE}


def whole(part: Any) -> Any:
    """The part itself, or the one that it is a unit of."""
    return vars(part).get("parent", part)


def label(part: Any) -> str:
    part = whole(part)
    return f"{part.ref} ({part.name})" if part.ref else str(part.name)


def listed(pins: list[Any], most: int = 40) -> str:
    names = [pin.num if str(pin.name) in ("", "~") else f"{pin.num} ({pin.name})" for pin in pins]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def stock_aliases(pin: Any) -> set[str]:
    return {alias.lower() for alias in pin._stock().aliases} if "_stock" in vars(pin) else set()


def unknown(part: Any, name: str) -> Any:
    """Reports the name, and returns a pin of no consequence so that later mistakes are found too."""
    names = [str(pin.name) for pin in part.pins if str(pin.name) != "~"]
    stacks = [pin for pin in part.pins if name in pin.num.strip("[]").split(",")]
    close = [str(pin.name) for pin in stacks] or nearest(name, names)
    table = f"its pins are {listed(sorted(part.pins, key=lambda pin: (len(pin.num), pin.num)))}"
    fix = f"{did_you_mean(close)} {table[0].upper()}{table[1:]}" if close else table
    report(Finding("unknown-pin", f'{label(part)} has no pin "{name}"', fix, parts=[whole(part)], subject=name))
    return Pin(name=name, part=whole(part))


def settle(part: Any, name: str, pins: list[Any]) -> list[Any]:
    """Reports a name that stands for pins which are not the same thing."""
    if len(pins) < 2 or not any(name.lower() in stock_aliases(pin) for pin in pins):
        return pins
    named = [pin for pin in pins if str(pin.name).lower() == name.lower()]
    units = {getattr(pin, "unit", 0) for pin in pins}
    if len({str(pin.name) for pin in pins}) > 1:
        by_alias = any(f"p{pin.num}".lower() == name.lower() and pin not in named for pin in pins)
        why = ', since SKiDL also reads "p" and a number as that pin' if by_alias else ""
    elif len(units) > 1 and name.upper() != "NC" and not any(pin.func in SHARED_BY_UNITS for pin in pins):
        why = ", which belong to different units"
    else:
        return pins
    likeliest = (named or pins)[0]
    number = likeliest.num if likeliest.num.isdigit() else f'"{likeliest.num}"'
    message = f'"{name}" on {label(part)} stands for pins {listed(pins)}{why}'
    fix = f"choose by number: did you mean [{number}]?"
    report(Finding("ambiguous-pin", message, fix, parts=[whole(part)], pins=pins, subject=name))
    return [likeliest]


def by_name(part: Any, name: str, numbers: bool, names: bool) -> list[Any]:
    wanted = name.lower()
    if numbers and (pins := [pin for pin in part.pins if pin.num.lower() == wanted]):
        return pins
    pins = [pin for pin in part.pins if names and any(str(alias).lower() == wanted for alias in pin.aliases)]
    return settle(part, name, pins)


def look_up(part: Any, index: Any, numbers: bool, names: bool) -> list[Any]:
    expanded = [str(name) for name in expand_indices(*part._find_min_max_pins(), False, index)]
    if isinstance(index, str) and expanded != [index] and (pins := by_name(part, index, numbers, names)):
        message = f'SKiDL takes "{index}" apart at its quote, comma or space, and misses pin {listed(pins)}'
        fix = f"did you mean [{pins[0].num}]?" if pins[0].num.isdigit() else f'did you mean ["{pins[0].name}"]?'
        report(Finding("pin-name-split", message, fix, parts=[whole(part)], pins=pins, subject=index))
        return pins
    if isinstance(index, slice):
        return [pin for name in expanded for pin in by_name(part, name, numbers, False)]
    return [pin for name in expanded for pin in by_name(part, name, numbers, names) or [unknown(part, name)]]


@functools.cache
def misspelt(attribute: str) -> str | None:
    """The attribute that was surely meant. Any other name becomes a field of the part."""
    plain = attribute.lower()
    if attribute in ("value", "footprint", "ref", "reference") or attribute.startswith("_"):
        return None
    close = difflib.get_close_matches(plain, ["value", "footprint"], 1, 0.75)
    short = {"fp": "footprint", "foot": "footprint", "ref": "ref", "refdes": "ref", "reference": "ref"}
    return close[0] if close and len(plain) <= len(close[0]) + 1 else short.get(plain)


def install() -> None:
    plain_get_pins, plain_getattr, plain_setattr = Part.get_pins, Part.__getattr__, Part.__setattr__

    def get_pins(self: Any, *indices: Any, **criteria: Any) -> Any:
        if criteria.get("silent") or not indices:
            return plain_get_pins(self, *indices, **criteria)
        numbers, names = not criteria.get("only_search_names"), not criteria.get("only_search_numbers")
        plain = not self.match_pin_regex and criteria.keys() <= {"only_search_names", "only_search_numbers"}
        pins = NetPinList()
        for index in flatten(indices):
            if plain and not isinstance(index, Rgx):
                pins.extend(look_up(self, index, numbers, names))
            else:
                pins.extend(
                    flatten([plain_get_pins(self, index, silent=True, **criteria) or unknown(self, str(index))])
                )
        return list_or_scalar(pins)

    def get_attribute(self: Any, name: str) -> Any:
        if sys._getframe(1).f_code.co_filename != SCRIPT:
            return plain_getattr(self, name)
        try:
            value = plain_getattr(self, name)
        except AttributeError:
            close = did_you_mean(nearest(name, [str(pin.name) for pin in self.pins] + list(self.unit))) or ""
            raise AttributeError(f'{label(self)} has no pin, unit or field "{name}"; {close}'.rstrip("; ")) from None
        return list_or_scalar(NetPinList(settle(self, name, list(value)))) if isinstance(value, NetPinList) else value

    def set_attribute(self: Any, name: str, value: Any) -> None:
        if isinstance(value, str | int | float) and (meant := misspelt(name)):
            message = f'a part has no attribute "{name}", so its {meant} is not set'
            report(Finding("unknown-attribute", message, did_you_mean([meant]), parts=[whole(self)], subject=name))
        elif (
            isinstance(value, Net | Bus | Pin)
            and not (isinstance(value, Pin) and from_iadd(value) and value.part is whole(self))
            and any(name in pin.aliases for pin in vars(self).get("pins", []))
        ):
            message = f'"=" does not connect pin {name} of {label(self)}'
            report(Finding("pin-assigned", message, 'did you mean "+="?', parts=[whole(self)], subject=name))
        plain_setattr(self, name, value)

    Part.get_pins, Part.__getattr__, Part.__setattr__ = get_pins, get_attribute, set_attribute
