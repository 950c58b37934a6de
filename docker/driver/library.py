"""Symbol libraries that parse only the symbols asked for.

SKiDL parses a whole library for its first part, which takes seconds, and takes a part's name for a
regular expression. Here a name must be a symbol's name.
"""

import functools
import re
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, NoReturn

from simp_sexp import Sexp
from skidl import KICAD10, LIBRARY, SKIDL, Part, SchLib

from .findings import Finding, did_you_mean, nearest, script_line

STOCK = Path("/usr/share/kicad/symbols")
SUFFIXES = (".kicad_sym", ".kicad_symdir", ".lib")
SYMBOL = re.compile(rb'\(symbol\s+"((?:[^"\\]|\\.)*)"')
UNIT = re.compile(r"(.*)_\d+_\d+")
BRACKET = re.compile(rb'"(?:[^"\\]|\\.)*"|[()]')


class Stock(NamedTuple):
    """A pin as its library has it, whatever the script does to it later."""

    number: str
    name: str
    function: Any
    unit: int
    aliases: frozenset[str]
    place: tuple[float, float]


class Symbol(NamedTuple):
    name: str
    properties: dict[str, str]
    in_bom: bool
    pins: list[str]
    attributes: dict[str, Any]


symbols: dict[str, Symbol] = {}


@functools.cache
def library_paths() -> dict[str, list[Path]]:
    """The user's libraries, which lie beside the script, are searched before KiCad's of the same name."""
    theirs = [path for path in sorted(Path().rglob("*.kicad_sym*")) if path.parent.suffix != ".kicad_symdir"]
    paths: dict[str, list[Path]] = {}
    for path in [*theirs, *sorted(STOCK.iterdir())]:
        if path.suffix in SUFFIXES:
            paths.setdefault(path.stem, []).extend(sorted(path.glob("*.kicad_sym")) if path.is_dir() else [path])
    return paths


@functools.lru_cache(8)
def library_text(library: str) -> bytes:
    return b"".join(path.read_bytes() for path in library_paths()[library])


def symbol_names(library: str) -> list[str]:
    names: list[str] = []
    for match in SYMBOL.finditer(library_text(library)):
        name = match[1].decode(errors="replace")
        if not (names and (unit := UNIT.fullmatch(name)) and unit[1] == names[-1]):
            names.append(name)
    return names


def definition(library: str, name: str) -> Any:
    text = library_text(library)
    if not (start := re.search(rb'\(symbol\s+"' + re.escape(name.encode()) + b'"', text)):
        return None
    depth = 0
    for token in BRACKET.finditer(text, start.start()):
        depth += (token[0] == b"(") - (token[0] == b")")
        if not depth:
            return Sexp(text[start.start() : token.end()].decode(errors="replace"))
    return None


def refuse(code: str, message: str, fix: str | None, subject: str) -> NoReturn:
    # Reported only if the script does not catch it, as one that tries several libraries may.
    raise NotInLibraryError(Finding(code, message, fix, line=script_line(), subject=subject))


class NotInLibraryError(ValueError):
    """Carries a finding as its argument."""


def refuse_symbol(library: str, name: str) -> NoReturn:
    names = symbol_names(library)
    try:
        matches = [other for other in names if re.fullmatch(name, other, re.IGNORECASE)]
    except re.error:
        matches = []
    if matches:
        message = f'"{name}" is no symbol of {library}; SKiDL would read it as a pattern and take {matches[0]}'
        refuse("part-name-pattern", message, did_you_mean(matches[:8]), name)
    close = nearest(name, names)
    needle = f'(symbol "{name}"'.encode()
    elsewhere = [other for other in library_paths() if needle in library_text(other)]
    fix = f'did you mean Part("{elsewhere[0]}", "{name}")?' if elsewhere else did_you_mean(close)
    refuse("unknown-part", f'the library {library} has no symbol "{name}"', fix, name)


@functools.cache
def load(library: str, name: str) -> Any:
    if (node := definition(library, name)) is None:
        spelt = [other for other in symbol_names(library) if other.lower() == name.lower()]
        return load(library, spelt[0]) if spelt and spelt[0] != name else refuse_symbol(library, name)
    children = {item[0]: item for item in node[2:]}
    parent = symbols[load(library, str(children["extends"][1]))._symbol] if "extends" in children else None
    own = {str(item[1]): str(item[2]) for item in node[2:] if item[0] == "property"}
    properties = (parent.properties if parent else {}) | {key: value for key, value in own.items() if value}
    part = Part(
        part_defn=node,
        tool=KICAD10,
        dest=LIBRARY,
        name=name,
        keywords=properties.get("ki_keywords", ""),
        datasheet=properties.get("Datasheet", ""),
        description=properties.get("Description", properties.get("ki_description", "")),
    )
    part.lib = SchLib(library)
    part.parse()
    # SKiDL leaves a derived symbol with its parent's footprint.
    part.footprint = properties.get("Footprint", "")
    part._symbol = f"{library}:{name}"
    for pin in part.pins:
        # In a function, because SKiDL copies every attribute that can be iterated.
        stock = Stock(pin.num, str(pin.name), pin.func, pin.unit, frozenset(map(str, pin.aliases)), (pin.x, pin.y))
        pin._stock = functools.partial(Stock, *stock)
    in_bom = children["in_bom"][1] == "yes" if "in_bom" in children else not parent or parent.in_bom
    symbols[part._symbol] = Symbol(name, properties, in_bom, sorted(pin.num for pin in part.pins), dict(vars(part)))
    return part


def install() -> None:
    plain_init, plain_get = SchLib.__init__, SchLib.get_parts_by_name

    def init(self: Any, filename: Any = None, tool: str | None = None, **attributes: Any) -> None:
        if not filename or tool == SKIDL:
            plain_init(self, filename, tool, **attributes | {"use_pickle": False})
            return
        path = PurePosixPath(str(filename).replace("\\", "/"))
        library = path.stem if path.suffix in SUFFIXES else path.name
        if library not in library_paths():
            fix = did_you_mean(nearest(library, library_paths()))
            refuse("unknown-library", f'there is no symbol library "{library}"', fix, library)
        self.parts, self.filename, self.lazy = [], library, True

    def get_parts_by_name(self: Any, name: Any, *arguments: Any, **options: Any) -> Any:
        if not getattr(self, "lazy", False):
            return plain_get(self, name, *arguments, **options)
        if not isinstance(name, str):
            refuse("unknown-part", "Part() needs a library and a symbol's name", 'write Part("Device", "R")', "")
        return [load(self.filename, name)]

    SchLib.__init__, SchLib.get_parts_by_name = init, get_parts_by_name
