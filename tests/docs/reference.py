"""Writes docs/reference/options.md from the commands and the models themselves."""

from enum import EnumType

import typer.main

from semantic.cli import app
from semantic.commands.schema import json_schema

_SHARED = ("--project", "--virtual", "--target", "--profiles-dir", "--compile", "--threads", "--debug")
PAGES = {
    "Settings": ("semantic.yml", "settings.md"),
    "FileTable": ("An entry of `files`", "files.md"),
    "Owner": ("An entry of `owners`", "channels.md"),
    "Webhook": ("`webhook`", "channels.md#webhook"),
    "PagerDuty": ("`pagerduty`", "channels.md#pagerduty"),
    "Smtp": ("`smtp`", "channels.md#e-mail"),
    "OAuth": ("`oauth`", "channels.md#e-mail"),
    "Subscription": ("An entry of `subscriptions`", "../guides/owners.md"),
    "MetricContract": ("A metric's `contracts`", "../guides/contracts.md"),
    "SourceColumn": ("An entry of `source_columns`", "rules.md#value-sets"),
    "ValueRange": ("`value_range`", "rules.md#value-ranges"),
    "MaxChange": ("`max_change`", "rules.md#changes-and-anomalies"),
    "Anomaly": ("`anomaly`", "rules.md#changes-and-anomalies"),
    "Restatement": ("`restatement`", "rules.md#restatements"),
    "DatasetContract": ("A dataset contract", "../guides/contracts.md"),
    "DatasetField": ("An entry of `schema`", "rules.md#rules-on-rows"),
    "Distribution": ("`distribution`", "rules.md#guarantees-and-distributions"),
    "Deprecation": ("`deprecated`", "../guides/versions.md"),
    "Guarantees": ("`guarantees`", "rules.md#guarantees-and-distributions"),
    "Condition": ("An entry of `conditions`", "rules.md#rules-on-rows"),
    "Consumer": ("An entry of `consumers`", "../guides/versions.md"),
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
    return " " + ("|".join(choices) if is_a_choice else option.metavar or "VALUE")


def _options(command, is_wanted):
    options = [each for each in command.params if each.opts[0].startswith("-") and is_wanted(each.opts[0])]
    return ", ".join(f"`{each.opts[0]}{_value(each)}`" for each in options if not each.hidden)


def reference():
    every = dict(commands())
    lines = [
        "# Options and keys",
        "",
        "`make reference` writes this page, and `--help` explains each option.",
        "",
    ]
    shared = _options(every["check"], _SHARED.__contains__)
    lines += ["## Commands", "", f"Each command that reads a project also takes {shared}.", ""]
    for name, command in every.items():
        words = [
            ("{}" if each.required else "[{}]").format(each.metavar) + "..." * (each.nargs < 0)
            for each in command.params
            if not each.opts[0].startswith("-") and not each.hidden
        ]
        own = _options(command, lambda option: option not in _SHARED)
        lines.append(f"- **`{' '.join([name, *words])}`**{own and ' takes '}{own}")
    lines += ["", "## YAML keys", ""]
    for name, keys in yaml_keys().items():
        lines.append(f"- [{PAGES[name][0]}]({PAGES[name][1]}): {', '.join(f'`{key}`' for key in keys)}")
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    print(reference(), end="")
