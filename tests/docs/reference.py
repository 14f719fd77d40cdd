"""Writes docs/reference.md from the commands and the models themselves."""

from enum import EnumType

import typer.main

from semantic.cli import app
from semantic.commands.schema import json_schema

_SHARED = ("--project", "--virtual", "--target", "--profiles-dir", "--compile", "--threads")
PAGES = {
    "Settings": ("semantic.yml", "projects.md#semanticyml"),
    "FileTable": ("An entry of `files`", "files.md"),
    "Owner": ("An entry of `owners`", "channels.md"),
    "Webhook": ("`webhook`", "channels.md#webhook"),
    "PagerDuty": ("`pagerduty`", "channels.md#pagerduty"),
    "Smtp": ("`smtp`", "channels.md#e-mail"),
    "OAuth": ("`oauth`", "channels.md#e-mail"),
    "Subscription": ("An entry of `subscriptions`", "notifications.md"),
    "MetricContract": ("A metric's `contracts`", "contracts.md"),
    "SourceColumn": ("An entry of `source_columns`", "contracts.md#source-columns"),
    "ValueRange": ("`value_range`", "contracts.md#value-ranges"),
    "MaxChange": ("`max_change`", "anomalies.md"),
    "Anomaly": ("`anomaly`", "anomalies.md"),
    "Restatement": ("`restatement`", "ledger.md#restatements"),
    "DatasetContract": ("A dataset contract", "datasets.md"),
    "DatasetField": ("An entry of `schema`", "datasets.md#a-field"),
    "Distribution": ("`distribution`", "datasets.md"),
    "Deprecation": ("`deprecated`", "versions.md"),
    "Guarantees": ("`guarantees`", "datasets.md"),
    "Condition": ("An entry of `conditions`", "datasets.md"),
    "Consumer": ("An entry of `consumers`", "versions.md"),
}


def commands(group=None, path=()):
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


def yaml_keys():
    described = json_schema()["$defs"]
    return {name: list(described[name].get("anyOf", [described[name]])[0]["properties"]) for name in PAGES}


def _value(option):
    if option.is_flag:
        return ""
    # Typer's older versions keep the choices in click's type.
    choices = (
        option.type_descriptor.annotation
        if hasattr(option, "type_descriptor")
        else getattr(option.type, "choices", None)
    )
    is_a_choice = isinstance(choices, EnumType | list | tuple) and not option.metavar
    return " " + ("\\|".join(choices) if is_a_choice else option.metavar or "VALUE")


def _options(command, is_wanted):
    options = [each for each in command.params if each.opts[0].startswith("-") and is_wanted(each.opts[0])]
    rows = [f"| `{', '.join(each.opts)}{_value(each)}` | {each.help or ''} |" for each in options]
    return ["| Option | Meaning |", "| --- | --- |", *rows, ""] if rows else []


def reference():
    every = dict(commands())
    lines = [
        "# Reference",
        "",
        "`make reference` writes this page. The [kinds of finding](contracts.md#findings), and the",
    ]
    lines += [
        "[exit status, JSON and Python API](commands.md), have pages of their own.",
        "",
        "## YAML keys",
        "",
    ]
    lines += ["| Where | Keys |", "| --- | --- |"]
    for name, keys in yaml_keys().items():
        lines.append(f"| [{PAGES[name][0]}]({PAGES[name][1]}) | {', '.join(f'`{key}`' for key in keys)} |")
    lines += ["", "## Commands", "", "Each command that reads a project also takes these.", ""]
    lines += _options(every["check"], _SHARED.__contains__)
    for name, command in every.items():
        words = [
            ("{}" if each.required else "[{}]").format(each.metavar) + "..." * (each.nargs < 0)
            for each in command.params
            if not each.opts[0].startswith("-") and not each.hidden
        ]
        lines += [f"### `semantic {' '.join([name, *words])}`", "", " ".join(command.help.split()), ""]
        lines += _options(command, lambda option: option not in _SHARED)
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference(), end="")
