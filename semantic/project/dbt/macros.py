"""The macros and variables that a template reaches.

They are found by the words in its Jinja, since dbt's own list misses a macro that is passed as a value,
looked up by name, or called only when the model runs.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from semantic.io.files import read_text
from semantic.project.dbt.packages import Package, Packages
from semantic.project.dbt.target_folder import Entry
from semantic.project.dbt.template_text import TAG
from semantic_contracts.findings import digest
from semantic_contracts.model.texts import normal
from semantic_lineage.core.errors import InvalidError
from semantic_lineage.core.logs import passed_over

_DEFINITION = re.compile(
    r"\{#.*?#\}|\{%[-+]?\s*(macro|materialization)\s+(\w+).*?\{%[-+]?\s*end\1\s*[-+]?%\}", re.DOTALL
)
_TABLE_CALL = re.compile(r"""\b(ref|source)\(\s*['"][\w'", ]*\)""")
_QUOTED = re.compile(r"""\{[{%#].*?[}%#]\}|--[^\n]*|/\*.*?\*/|'[^']*'|"[^"\n]*"|`[^`\n]*`""", re.DOTALL)
_QUOTES_WITH_BACKTICKS = ("bigquery", "databricks", "spark")
_INHERITS = {"redshift": "postgres", "databricks": "spark"}


class Macro(NamedTuple):
    package: str
    name: str
    file: str
    text: str


class Reach(NamedTuple):
    """What a template's output rests on, besides its own text."""

    macros: list[Macro]
    variables: dict[str, str]
    jinja: str
    """Of the template, its variables and the project's own macros among those."""


class Macros:
    def __init__(self, packages: Packages, adapter: str | None, manifest: Entry | None) -> None:
        """`manifest` stands for the files, if it is given. Without `adapter` any dispatch may happen."""
        self._packages, self._manifest = packages, manifest
        self._adapter = adapter
        self._dispatched_to = re.findall(r"\w+", str(packages.project.settings.get("dispatch") or ""))
        self._prefixes = adapter and {"default", adapter, _INHERITS.get(adapter)}
        self._reached: dict[tuple[str, str], Reach] = {}
        self._normal: dict[Macro, str] = {}
        self._jinja: dict[Macro, str] = {}

    @cached_property
    def own(self) -> list[Macro]:
        return list(self._read(self._packages.project))

    @property
    def has_naming_macro(self) -> bool:
        return any(re.fullmatch(r"generate_(database|schema|alias)_name", each.name) for each in self.own)

    def reached_by(self, template: str, package: Package) -> Reach:
        jinja = _jinja_in(template)
        if (jinja, package.name) not in self._reached:
            self._reached[jinja, package.name] = self._follow(jinja, package)
        return self._reached[jinja, package.name]

    def parts(self, reach: Reach) -> dict[str, str]:
        """Their texts by label. Nobody reviews a package's text, so a hash and its version stand for it."""
        project, pins = self._packages.project.name, self._packages.pins
        parts = {f"macro {each.name}": self._text(each) for each in reach.macros if each.package == project}
        for name in sorted({each.package for each in reach.macros} - {project}):
            texts = (self._text(each) for each in reach.macros if each.package == name)
            parts[f"macros of {name}"] = digest(*texts)
        used = {each.package for each in reach.macros} | set(re.findall(r"(\w+)\.", reach.jinja))
        parts |= {f"package {name}": pins[name] for name in sorted(used & pins.keys())}
        return parts | {f"variable {name}": value for name, value in reach.variables.items()}

    def normal(self, template: str) -> str:
        """Letter case counts inside double quotes, and a linter drops the quotes that change nothing."""
        quote = "`" if self._adapter in _QUOTES_WITH_BACKTICKS else '"'
        plain = "[A-Z_][A-Z0-9_]*" if self._adapter == "snowflake" else "[a-z_][a-z0-9_]*"

        def kept(found: re.Match[str]) -> str:
            if found[0][0] not in '"`' or "{" in found[0]:
                return found[0]
            if re.fullmatch(f"{quote}{plain}{quote}", found[0]):
                return f" {found[0][1:-1]} "
            is_string = quote == "`" and found[0][0] == '"'
            return "'" + (found[0][1:-1] if is_string else found[0]).replace("'", "''") + "'"

        return normal(_QUOTED.sub(kept, template))

    def _follow(self, jinja: str, package: Package) -> Reach:
        known = self._packages.variables(package)
        macros: set[Macro] = set()
        variables: dict[str, str] = {}
        project = self._packages.project
        pending, reads_variables = [(jinja, package.name)], False
        for at, (text, caller) in enumerate(pending):
            words = set(re.findall(r"\w+", text))
            # Another package's macro has to be called with that package's name.
            visible = {project.name, package.name, caller, *words, *self._dispatched_to}
            named = {
                macro for word in words for macro in self._by_word.get(word, ()) if macro.package in visible
            }
            for macro in sorted(named - macros):
                macros.add(macro)
                if macro not in self._jinja:
                    self._jinja[macro] = _jinja_in(macro.text)
                pending.append((self._jinja[macro], macro.package))
            reads_variables = reads_variables or "var" in words
            if reads_variables and at == len(pending) - 1:  # A variable's name may be handed on.
                quoted = {name for text, _ in pending for name in re.findall(r"""['"]([\w:.-]+)['"]""", text)}
                for name in sorted(quoted & known.keys() - variables.keys()):
                    variables[name] = str(known[name])
                    pending.append((_jinja_in(variables[name]), package.name))
        own = (text for text, holder in pending if holder in (project.name, package.name))
        return Reach(sorted(macros), variables, " ".join(own))

    def _text(self, macro: Macro) -> str:
        if macro not in self._normal:
            self._normal[macro] = self.normal(macro.text)
        return self._normal[macro]

    @cached_property
    def _by_word(self) -> dict[str, list[Macro]]:
        by_word = defaultdict(list)
        for macro in (*self.own, *(macro for each in self._packages.all[1:] for macro in self._read(each))):
            by_word[macro.name].append(macro)
            prefix, _, dispatched = macro.name.partition("__")
            if dispatched and (not self._prefixes or prefix in self._prefixes):
                by_word[dispatched].append(macro)
        return by_word

    def _read(self, package: Package) -> Iterator[Macro]:
        for file, text in self._texts(package):
            for found in _DEFINITION.finditer(text):
                if found[1]:
                    name = found[2] if found[1] == "macro" else f"materialization_{found[2]}"
                    yield Macro(package.name, name, file, found[0])

    def _texts(self, package: Package) -> Iterable[tuple[str, str]]:
        if self._manifest:
            entries = (
                each for each in self._manifest["macros"].values() if each["package_name"] == package.name
            )
            yield from ((package.path(each["original_file_path"]), each["macro_sql"]) for each in entries)
            return
        for file in package.files("macro", (".sql",)):
            with passed_over(InvalidError):
                yield file, read_text(package.root, file)


def _jinja_in(template: str) -> str:
    tags = (tag[0] for tag in TAG.finditer(template) if not tag[0].startswith("{#"))
    return _TABLE_CALL.sub("", " ".join(tags))
