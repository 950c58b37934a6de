"""SKiDL's circuit as the plain data of `pipeline`'s circuit model."""

import re
from collections import defaultdict
from typing import Any

from skidl import POWER
from skidl.net import NCNet
from skidl.pin import pin_types

from . import names
from .findings import Finding, Json, report
from .library import symbols
from .pins import label, listed

KINDS = {
    pin_types.INPUT: "input",
    pin_types.OUTPUT: "output",
    pin_types.BIDIR: "bidirectional",
    pin_types.TRISTATE: "tri_state",
    pin_types.PASSIVE: "passive",
    pin_types.FREE: "free",
    pin_types.UNSPEC: "unspecified",
    pin_types.PWRIN: "power_in",
    pin_types.PWROUT: "power_out",
    pin_types.OPENCOLL: "open_collector",
    pin_types.OPENEMIT: "open_emitter",
    pin_types.NOCONNECT: "no_connect",
}
FIELD_SPELLINGS = {name.lower(): name for name in ("MPN", "Manufacturer", "LCSC", "Datasheet", "Voltage", "Tolerance")}
NOT_FIELDS = {"value", "footprint", "reference", "description", "keywords", "do_erc", "ref_prefix", "tool", "num"}
NOT_FIELDS |= {"min_pin", "max_pin", "iadd_flag", "symtx", "hierarchy", "search_text", "dest", "sheetname", "sheetfile"}


def natural(text: str) -> list[Any]:
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"([0-9]+)", text))]


def is_marker(part: Any) -> bool:
    """Power symbols and flags say something about a net, and are no parts."""
    return str(part.ref).startswith("#")


def is_nc(pin: Any) -> bool:
    return isinstance(pin.net, NCNet)


class Design:
    """The parts that come from a library, and the final name of the net on each of their pins."""

    def __init__(self, circuit: Any) -> None:
        self.parts = [part for part in circuit.parts if not is_marker(part) and self.is_stock(part)]
        self.references = self.number(self.parts)
        self.nets: dict[str, list[Any]] = {}
        self.net_of: dict[int, str] = {}
        self.rails: set[str] = set()
        self.parts.sort(key=lambda part: natural(self.references[id(part)]))
        groups: dict[int, list[Any]] = defaultdict(list)
        for part in self.parts:
            for pin in sorted(part.pins, key=lambda pin: natural(pin.num)):
                if pin.net is not None and not is_nc(pin):
                    groups[min(map(id, pin.net.nets))].append(pin)
        taken = {name for pins in groups.values() if (name := names.net_name(pins[0].net))}
        for pins in groups.values():
            self.add_net(pins, taken)

    def add_net(self, pins: list[Any], taken: set[str]) -> None:
        net = pins[0].net
        markers = sorted(str(pin.part.value) for pin in net.pins if pin.part is not None and is_marker(pin.part))
        marked = [name for name in markers if name != "PWR_FLAG" and name not in taken]
        # Named after its first pin, so that a change elsewhere in the script renames no net.
        name = names.net_name(net) or (marked[0] if marked else f"N${self.references[id(pins[0].part)]}_{pins[0].num}")
        taken.add(name)
        self.nets[name] = pins
        self.net_of |= {id(pin): name for pin in pins}
        if net.drive == POWER or "PWR_FLAG" in markers:
            self.rails.add(name)

    @staticmethod
    def is_stock(part: Any) -> bool:
        symbol = symbols.get(vars(part).get("_symbol", ""))
        if not symbol:
            message = f"{label(part)} is defined in the script, so there is no symbol to draw it with"
            fix = "take the part from a symbol library; a .kicad_sym file of your own will do"
            report(Finding("part-without-symbol", message, fix, line=part._line, parts=[part]))
            return False
        unchanged = all("_stock" in vars(pin) and pin._stock().number == pin.num for pin in part.pins)
        if not unchanged or sorted(pin.num for pin in part.pins) != symbol.pins:
            message = f"the script adds, removes or renumbers pins of {label(part)}, which its symbol cannot show"
            report(Finding("pins-altered", message, "choose a symbol with those pins", line=part._line, parts=[part]))
            return False
        return True

    @staticmethod
    def number(parts: list[Any]) -> dict[int, str]:
        """KiCad takes a reference that does not end in a digit for one that is not yet annotated."""
        references = {id(part): str(part.ref) for part in parts}
        for part in parts:
            given = references[id(part)]
            if not re.fullmatch(r"[^\s\d?#][^\s?]*", given):
                message = f'"{given}" cannot be a reference in KiCad'
                report(Finding("bad-reference", message, "use letters and a number", line=part._line, parts=[part]))
            elif not given[-1].isdigit():
                free = (f"{given}{count}" for count in range(1, len(parts) + 2))
                references[id(part)] = next(name for name in free if name not in references.values())
                message = f"KiCad needs a number in every reference, so {given} is {references[id(part)]}"
                report(Finding("reference-numbered", message, None, "note", part._line, parts=[part]))
        return references

    def check_stacks(self) -> None:
        """Pins that a symbol draws on one spot are one connection in KiCad, but not in SKiDL."""
        for part in self.parts:
            stacks = defaultdict(list)
            for pin in part.pins:
                if (stock := pin._stock()).function != pin_types.NOCONNECT:
                    stacks[stock.unit, stock.place].append(pin)
            for pins in stacks.values():
                if len({self.net_of.get(id(pin)) for pin in pins}) > 1:
                    message = f"pins {listed(pins)} of {label(part)} are one connection, but are not on one net"
                    fix = f"connect them together: did you mean [{', '.join(repr(pin.num) for pin in pins)}]?"
                    report(Finding("stacked-pins-apart", message, fix, line=part._line, pins=pins, subject=pins[0].num))

    def part(self, part: Any) -> Json:
        symbol = symbols[part._symbol]
        changed = {key: value for key, value in vars(part).items() if value is not symbol.attributes.get(key)}
        given: Json = {"Datasheet": symbol.properties.get("Datasheet", "")}
        for key, value in (changed | part.fields).items():
            if (
                isinstance(value, str | int | float)
                and not key.startswith(("_", "ki_"))
                and key.lower() not in NOT_FIELDS
            ):
                given[FIELD_SPELLINGS.get(key.lower(), key)] = value

        def switch(*spellings: str) -> bool:
            values = [given.pop(key) for key in list(given) if key.lower() in spellings]
            return any(str(value).lower() not in ("", "0", "false", "no") for value in values)

        dnp, off_bom = switch("dnp", "do_not_populate"), switch("exclude_from_bom")
        return {
            "reference": self.references[id(part)],
            "symbol": part._symbol,
            "value": str(part.value),
            "footprint": str(getattr(part, "footprint", "") or ""),
            "description": symbol.attributes["description"],
            "keywords": symbol.attributes["keywords"],
            "block": names.block(part),
            "fields": {key: str(value) for key, value in given.items() if value not in ("", "~")},
            "dnp": dnp,
            "exclude_from_bom": off_bom or not symbol.in_bom,
            "pins": [self.pin(pin) for pin in part.pins],
            "line": part._line,
        }

    def pin(self, pin: Any) -> Json:
        stock = pin._stock()
        return {
            "number": stock.number,
            "name": "" if stock.name == "~" else stock.name,
            "kind": KINDS[stock.function],
            "unit": stock.unit,
            "net": self.net_of.get(id(pin)),
            "no_connect": is_nc(pin),
        }

    def circuit(self) -> Json:
        return {"parts": [self.part(part) for part in self.parts], "declared_rails": sorted(self.rails)}
