"""Incidents played on the `store` project, from the YAML files in tests/scenarios.

A step either changes the world (`sql`, `edit`, `write`, `append`, `delete`, `snapshot`, `inbox`) or runs
a command (`run`) and says what must come of it.
"""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.workspace import NOW


def read_scenarios(path):
    """A list among the steps is spliced in, and the file's `env` holds for each of its commands."""
    suite = yaml.safe_load(path.read_text())

    def flat(step):
        if isinstance(step, list):
            return [each for part in step for each in flat(part)]
        return [step | {"env": suite.get("env", {}) | step.get("env", {})} if "run" in step else step]

    return {f"{path.stem}: {name}": flat(steps) for name, steps in suite["scenarios"].items()}


SCENARIOS = {
    name: steps
    for path in sorted(Path(__file__).parents[1].glob("scenarios/*.yml"))
    for name, steps in read_scenarios(path).items()
}
_TAKE_A_CLOCK = ("check", "diff", "run", "promote", "why", "replay")
# For each kind of step, the keys that it may have besides the one that names it.
_KEYS = {
    "run": {"now", "env", "exit", "has", "lacks", "says", "never_says", "told", "resolved", "messages"},
    "sql": {"rows"},
    "edit": {"old", "new"},
    "write": {"text", "encoding"},
    "append": {"text"},
    "delete": set(),
    "snapshot": set(),
    "inbox": set(),
    "file": {"exists"},
}
_OPERATORS = {
    "exactly": lambda wanted, got: wanted == got,
    "first": lambda wanted, got: bool(got) and fits(wanted, got[0]),
    "count": lambda wanted, got: len(got) == wanted,
    "includes": lambda wanted, got: set(wanted) <= set(got),
}


def fits(pattern, value):
    """A mapping may have further keys, and a list of mappings further items. Order does not count."""
    if isinstance(pattern, dict):
        return all(
            _OPERATORS[key](part, value)
            if key in _OPERATORS and not (key == "count" and isinstance(value, dict))
            else key in value and fits(part, value[key])
            for key, part in pattern.items()
        )
    if isinstance(pattern, list) and pattern and isinstance(pattern[0], dict):
        return all(any(fits(part, item) for item in value) for part in pattern)
    if isinstance(pattern, list):
        return sorted(pattern) == sorted(value)
    return value == (pytest.approx(pattern, rel=1e-4) if isinstance(pattern, float) else pattern)


def run_command(step, store, inbox, last_id=""):
    """Returns what `$ID` stands for after it: the id of the first finding that a step last asked for."""
    command, *rest = shlex.split(step["run"].replace("$ID", last_id))
    options = ["--now", step.get("now", NOW)] if command in _TAKE_A_CLOCK else []
    wants_json = "has" in step or "lacks" in step
    inbox.messages.clear()
    result = store.run(
        [command, *options, *(["--format", "json"] * wants_json), *rest], **step.get("env", {})
    )

    exits = step.get("exit", 0)
    assert result.exit_code in (exits if isinstance(exits, list) else [exits]), result.output
    if wants_json:
        document = json.loads(result.stdout)
        assert fits(step.get("has", {}), document), result.stdout
        assert not [f for pattern in step.get("lacks", []) for f in document["findings"] if fits(pattern, f)]
        if isinstance(wanted := step.get("has", {}).get("findings"), list) and wanted:
            last_id = next(finding["id"] for finding in document["findings"] if fits(wanted[0], finding))
    assert [text for text in step.get("says", []) if text not in result.output] == [], result.output
    everything = result.output + json.dumps(inbox.messages)
    assert [text for text in step.get("never_says", []) if text in everything] == []
    if "told" in step:
        told = [message["owner"] for message in inbox.messages]
        assert fits(step["told"], told), (step, told, result.output)
    if "resolved" in step:
        ended = {finding["kind"] for message in inbox.messages for finding in message["resolved"]}
        assert fits(step["resolved"], sorted(ended)), (step, ended)
    if "messages" in step:
        assert fits(step["messages"], inbox.messages), inbox.messages
    return last_id


def refuse_unknown_keys(step):
    """A misspelt expectation would be one that always holds."""
    if not any(kind in step and step.keys() <= {kind, *keys} for kind, keys in _KEYS.items()):
        raise ValueError(f"no kind of step has the keys {sorted(step)}")


def play(steps, store, inbox, monkeypatch):
    for step in steps:
        refuse_unknown_keys(step)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    last_id = ""
    for step in steps:
        if "run" in step:
            last_id = run_command(step, store, inbox, last_id)
        elif "sql" in step:
            rows = [list(row) for row in store.sql(step["sql"])]
            assert rows == step.get("rows", rows)
        elif "edit" in step:
            store.edit(step["edit"], step["old"], step["new"])
        elif "write" in step:
            store.write(step["write"], step["text"], step.get("encoding", "utf-8"))
        elif "append" in step:
            store.append(step["append"], step["text"])
        elif "delete" in step:
            (store.root / step["delete"]).unlink()
        elif "snapshot" in step:
            shutil.copytree(store.root, store.root.parent / step["snapshot"])
        elif "inbox" in step:
            inbox.status = 200 if step["inbox"] == "up" else 503
        else:
            assert (store.root / step["file"]).exists() == step["exists"]
