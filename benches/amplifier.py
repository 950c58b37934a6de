"""A design of any size for the benchmarks: a brief, a script, and model-written answers for each agent."""

from typing import Any

Json = dict[str, Any]

OP_AMP = ("Amplifier_Operational:MCP6001-OT", "Package_TO_SOT_SMD:SOT-23-5")
HEADER = ("Connector_Generic:Conn_01x02", "Connector_PinHeader_2.54mm:PinHeader_1x02_P2.54mm_Vertical")
SCRIPT = """from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0805_2012Metric")
HEADER = Part(*"{header[0]}".split(":"), dest=TEMPLATE, footprint="{header[1]}")
OP_AMP = Part(*"{op_amp[0]}".split(":"), dest=TEMPLATE, footprint="{op_amp[1]}")


@subcircuit
def power(v5, gnd):
    HEADER(value="5V IN")[1, 2] += v5, gnd
    v5 & C(value="10uF 25V") & gnd


@subcircuit
def channel(number, v5, gnd):
    source, out, op_amp = Net(f"IN{{number}}"), Net(f"OUT{{number}}"), OP_AMP(value="MCP6001")
    HEADER(value=source.name)[1, 2] += source, gnd
    HEADER(value=out.name)[1, 2] += out, gnd
    op_amp["V+", "V-"] += v5, gnd
    v5 & C(value="100nF 50V") & gnd
    source & R(value="100k") & gnd
    source & R(value="10k") & op_amp[3] & C(value="1nF 50V") & gnd
    op_amp[1] & R(value="10k 1%") & op_amp[4] & R(value="10k 1%") & gnd
    op_amp[1] & R(value="100") & out


v5, gnd = Net("+5V"), Net("GND")
power(v5, gnd)
for number in range(1, {channels} + 1):
    channel(number, v5, gnd)
"""
SUPPLY, GAIN = "It runs from 5 V.", "With 1 V in, each channel gives 2 V."
BRIEF = f"A bank of amplifiers with a header for each signal. {SUPPLY} {GAIN}\n"
CHANGE = "Make R1 220k."


def parts(channels: int) -> int:
    return 2 + 10 * channels


def script(channels: int) -> str:
    return SCRIPT.format(header=HEADER, op_amp=OP_AMP, channels=channels)


def plan(channels: int) -> Json:
    def gain(number: int) -> Json:
        return {
            "kind": "simulated",
            "measure": {"kind": "voltage", "net": f"OUT{number}"},
            "expect": "2 V +-5%",
            "conditions": [{"kind": "hold", "net": f"IN{number}", "voltage": "1 V"}],
        }

    checks = [(SUPPLY, {"kind": "supply", "net": "+5V", "voltage": "5 V"})]
    quoted = checks + [(GAIN, gain(number + 1)) for number in range(channels)]
    unset = dict.fromkeys(["outline", "layers", "holes", "header_spacing_mm"])
    return {
        "title": "Amplifier bank",
        "summary": BRIEF,
        "blocks": [{"name": name, "design": name, "note": ""} for name in ("power", "channel")],
        "rails": [{"net": "+5V", "volts": 5, "source": "header"}],
        **{name: [] for name in ("assumptions", "open_questions", "calculations")},
        "requirements": [
            {"id": f"REQ-{number}", "text": quote, "quote": quote, "check": check}
            for number, (quote, check) in enumerate(quoted, 1)
        ],
        "part_queries": [{"purpose": symbol, "query": symbol.split(":")[1]} for symbol, _ in (OP_AMP, HEADER)],
        "layout": unset | {"back_side": False} | {name: [] for name in ("on_back", "edges", "keep_apart", "currents")},
    }


def run_answers(channels: int) -> list[Json]:
    """Of the planner, the part selector, the doc agent, the code generator and the reviewer."""
    chosen = [
        {"purpose": symbol, "symbol": symbol, "footprint": footprint, "value": symbol, "substitution": None}
        for symbol, footprint in (OP_AMP, HEADER)
    ]
    answers: list[Json] = [
        {"plan": plan(channels)},
        {"parts": chosen},
        {"guidance": [], "facts": []},
        {"script": script(channels)},
        {"concerns": []},
    ]
    return [{"answer": answer} for answer in answers]


def change_answers() -> list[Json]:
    """The proposal and the edit that make `CHANGE`."""
    proposal: Json = {
        "title": "Load the first input less",
        "why": "It was asked for.",
        "changed_parts": [{"reference": "R1", "symbol": None, "value": "220k", "footprint": None, "fields": []}],
        "new_decision": None,
        **{name: [] for name in ("removed_parts", "new_parts", "pins", "renamed_nets", "requirements", "decisions")},
    }
    return [{"answer": {"proposal": proposal}}, {"edits": [{"tool": "set_value", "reference": "R1", "value": "220k"}]}]
