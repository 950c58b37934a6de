"""A host that drives `pipeline mcp` with the official client. Usage: host.py SCENARIO SETUP_JSON."""

import asyncio
import json
import os
import re
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from mcp import Client, MCPError, StdioServerParameters

Result = dict[str, Any]

SETUP = json.loads(sys.argv[2])
TOP = Path(SETUP["folder"]).resolve()
SERVED = TOP / "served"
TOOLS = ["answer", "check", "do", "doctor", "init", "run", "search_parts", "sync"]
PROPOSAL = {
    "proposal": {
        "title": "Dim the LED",
        "why": "It was asked for.",
        "changed_parts": [{"reference": "R1", "symbol": None, "value": "2.2k", "footprint": None, "fields": []}],
        "new_decision": None,
        **{name: [] for name in ["removed_parts", "new_parts", "pins", "renamed_nets", "requirements", "decisions"]},
    }
}
EDITS = {"edits": [{"tool": "set_value", "reference": "R1", "value": "2.2k"}]}


class Host:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.progress: list[str] = []

    async def call(self, tool: str, status: str, /, **arguments: Any) -> Result:
        """Calls a tool, whose status must match the pattern `status`."""
        counts: list[float] = []

        async def note(count: float, _total: float | None, message: str | None) -> None:
            counts.append(count)
            self.progress.append(message or "")

        reply = await self.client.call_tool(tool, arguments, read_timeout_seconds=900, progress_callback=note)
        result: Result = reply.structured_content
        assert re.fullmatch(status, result["status"]), (tool, arguments, result)
        assert reply.is_error == (result["status"] == "error")
        assert json.loads(reply.content[0].text) == result
        assert counts == sorted(set(counts))
        return result

    async def answer_all(self, result: Result, answers: dict[str, Any]) -> Result:
        """Gives each agent's answer once, knowing nothing but what the results say."""
        unused = dict(answers)
        while result["status"] == "waiting":
            assert agent_of(result) in unused, result["request_text"]
            answer = {"answer": unused.pop(agent_of(result))}
            result = await self.call("answer", "waiting|ok", folder=result["folder"], answer=answer)
        return result

    async def refuses(self, tool: str, reason: str, /, **arguments: Any) -> None:
        result = await self.call(tool, "error", **arguments)
        assert reason in result["message"], (tool, arguments, result)


def agent_of(result: Result) -> str:
    return re.findall(r"for the agent `(\w+)`", result["request_text"])[0]


@asynccontextmanager
async def connect(**variables: str) -> AsyncIterator[Host]:
    SERVED.mkdir(exist_ok=True)
    inherited = {name: value for name, value in os.environ.items() if not re.match("OPENAI_|PIPELINE_MODEL", name)}
    ours = {"PIPELINE_CACHE": SETUP["cache"], "XDG_CONFIG_HOME": str(TOP), "GIT_CONFIG_GLOBAL": str(TOP / "none")}
    server = StdioServerParameters(
        command=SETUP["binary"], args=["mcp", "served"], cwd=TOP, env=inherited | ours | variables
    )
    has_handshake = SETUP["protocol"] < "2026-07-28"
    async with Client(server, mode="legacy" if has_handshake else "auto") as client:
        assert client.protocol_version == SETUP["protocol"]
        yield Host(client)


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def design() -> None:
    project = SERVED / "light"
    schematic = project / "light.kicad_sch"
    async with connect() as host:
        await host.answer_all(await host.call("run", "waiting", brief=SETUP["brief"], out="light"), SETUP["answers"])
        assert "(segment" in (project / "light.kicad_pcb").read_text()
        assert list((project / "fab").glob("*.zip"))
        assert "layout" in host.progress

        checked = await host.call("check", "ok", project="light")
        assert {"erc", "drc"} <= set(checked["checks"]["light"]), checked

        waiting = await host.call("do", "waiting", request="Make R1 2.2k.", project="light/light.kicad_sch")
        assert "set_value" not in waiting["request_text"]
        await host.refuses("answer", "still waiting", folder=waiting["folder"], answer=EDITS)
        waiting = await host.call("answer", "waiting", folder=waiting["folder"], answer={"answer": PROPOSAL})
        assert "set_value" in waiting["request_text"]
        assert '"2.2k"' not in schematic.read_text()
        await host.call("answer", "ok", folder=waiting["folder"], answer=EDITS)
        for name in ["light.kicad_sch", "light.kicad_pcb", "design.py", "docs/BOM.md"]:
            assert "2.2k" in (project / name).read_text(), name
        await host.call("check", "ok", project="light")

        assert (await host.call("init", "ok"))["root"] == schematic.name
        assert (await host.call("sync", "ok", project="light/light.kicad_pro"))["changed"] == []
        schematic.write_text(schematic.read_text().replace('"red"', '"green"'))
        drifted = await host.call("check", "failed")
        assert any("green" in finding["message"] for finding in drifted["findings"]), drifted


async def converse() -> None:
    # Were the key taken for a choice, the run would stop at this address, which is no URL, and not wait.
    async with connect(OPENAI_API_KEY="not-a-real-key", OPENAI_BASE_URL="nowhere") as host:
        tools = (await host.client.list_tools()).tools
        assert sorted(tool.name for tool in tools) == TOOLS
        assert "request_text" in (host.client.instructions or "")

        (SERVED / "light.md").write_text(SETUP["brief"])
        waiting = await host.call("run", "waiting", brief_path="light.md")
        assert Path(waiting["folder"]) == SERVED / "out/light"
        assert SETUP["brief"].strip() in waiting["request_text"]
        assert "## Schema" in waiting["request_text"]
        assert "pipeline resume" not in waiting["request_text"] + waiting["message"]
        assert host.progress[:2] == ["plan", "plan: waiting"]

        await host.refuses("answer", "still waiting", folder="out/light", answer={"answer": {"plan": 1}})
        again = await host.call("answer", "waiting", folder="out/light")
        assert again["request_text"] == waiting["request_text"]
        as_text = json.dumps({"answer": SETUP["answers"]["planner"]})
        assert agent_of(await host.call("answer", "waiting", folder="out/light", answer=as_text)) == "part_selector"

        found = await host.call("search_parts", "ok", query="AMS1117-3.3", limit=1)
        assert [hit["id"] for hit in found["results"]] == ["Regulator_Linear:AMS1117-3.3"]
        assert any("handoff" in finding["message"] for finding in (await host.call("doctor", "ok"))["findings"])

    async with connect(PIPELINE_MODEL__DEFAULT="recorded") as host:
        await host.refuses("run", "recording", brief_path="light.md", out="chosen")


def containers_with(memory_mb: int) -> list[str]:
    def docker(*words: str) -> list[str]:
        return subprocess.run(["docker", *words], capture_output=True, text=True).stdout.split()

    ours = docker("ps", "--all", "--quiet", "--filter", "label=pipeline.sandbox")
    limits = docker("inspect", "--format", "{{.HostConfig.Memory}}", *ours)
    return [limit for limit in limits if limit == str(memory_mb << 20)]


async def until(holds: Callable[[], object]) -> None:
    async with asyncio.timeout(120):
        while not holds():
            await asyncio.sleep(0.3)


async def cancel() -> None:
    SERVED.mkdir()
    (SERVED / "pipeline.toml").write_text('[stage.slow]\nkind = "command"\ncommand = ["sleep", "280"]\n')
    # The limit tells this test's container from those of other tests.
    memory_mb = 2100 + os.getpid() % 1900
    async with connect(PIPELINE_SANDBOX__MEMORY_MB=str(memory_mb)) as host:
        calls: list[tuple[str, Result]] = [("run", {"brief": "Wait.", "out": "slow"}), ("answer", {"folder": "slow"})]
        for tool, arguments in calls:
            call = asyncio.create_task(host.call(tool, "never", **arguments))
            await until(lambda call=call: call.done() or containers_with(memory_mb))
            assert not call.done(), call.result()
            await host.refuses("answer", "is working in", folder="slow")
            call.cancel()
            with suppress(asyncio.CancelledError):
                await call
            await until(lambda: not containers_with(memory_mb))
        assert host.progress.count("slow") >= 2


async def confine() -> None:
    outside, empty_sheet = TOP / "outside", "(kicad_sch (version 20250114))"
    placing = '(kicad_sch (version 20250114) (sheet (property "Sheetfile" "../../outside/board.kicad_sch")))'
    for path, text in {
        outside / "brief.md": SETUP["brief"],
        outside / "board.kicad_sch": empty_sheet,
        SERVED / "mine/notes.txt": "mine",
        SERVED / "docs_linked/board.kicad_sch": empty_sheet,
        SERVED / "sheet_outside/board.kicad_sch": placing,
        SERVED / "list_linked/brief.md": SETUP["brief"],
        SERVED / "lock_linked/.pipeline/journal.jsonl": "",
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (SERVED / "link").symlink_to(outside)
    (SERVED / "dangling").symlink_to(outside / "new")
    (SERVED / "docs_linked/docs").symlink_to(outside)
    (SERVED / "list_linked/parts.csv").symlink_to(outside / "brief.md")
    (SERVED / "lock_linked/.pipeline/lock").symlink_to(outside / "lock")
    before, leaves = contents(TOP), "does not stay within"

    async with connect() as host:
        for path in ["../outside", str(outside), "link", "dangling", "new/../../outside", "mine/../link"]:
            for tool in ["check", "init", "sync"]:
                await host.refuses(tool, leaves, project=path)
            await host.refuses("do", leaves, request="Add an LED.", project=path)
            await host.refuses("answer", leaves, folder=path)
            await host.refuses("run", leaves, brief="An LED.", out=f"{path}/new")
            await host.refuses("run", leaves, brief_path=f"{path}/brief.md")
        await host.refuses("init", leaves, project="docs_linked")
        await host.refuses("check", leaves, project="sheet_outside")
        await host.refuses("run", leaves, brief_path="list_linked/brief.md")
        await host.refuses("run", leaves, brief="An LED.", out="lock_linked")
        await host.refuses("run", "is not served", brief="An LED.", out=".git/hooks")
        await host.refuses("run", "did not make", brief="An LED.", out="mine")
        await host.refuses("run", "give either", brief="An LED.")
        await host.refuses("run", "is empty", brief=" ", out="new")
        await host.refuses("run", "larger than", brief="LED " * 20_000, out="new")

        for name, value in {"force": True, "until": "plan", "model": "codex", "max_cost": 100}.items():
            await host.refuses("run", "unknown field", brief="An LED.", out="new", **{name: value})
            await host.refuses("answer", "unknown field", folder="mine", **{name: value})
        await host.refuses("init", "unknown field", rebaseline=True)
        await host.refuses("init", "unknown field", hook=True)
        try:
            await host.client.call_tool("write_file", {})
            raise AssertionError("an unknown tool was called")
        except MCPError as error:
            assert "no tool" in str(error)
    assert contents(TOP) == before


asyncio.run({"design": design, "converse": converse, "cancel": cancel, "confine": confine}[sys.argv[1]]())
