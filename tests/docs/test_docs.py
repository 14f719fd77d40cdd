"""The docs are true: their reference is current, their links lead somewhere, and their examples run."""

import re
import shlex
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import jsonschema
import pytest
import yaml

import semantic
from semantic.commands.schema import json_schema
from semantic.example import write_project
from semantic.project.documents import Documents
from semantic.project.settings import Settings
from semantic_contracts.findings import Kind
from tests.docs.reference import commands, reference, yaml_keys
from tests.support.workspace import FIXTURES, Workspace

ROOT = Path(__file__).parents[2]
SOURCE = ("semantic", "contracts", "metrics", "lineage", "tests")
PAGES = {
    str(page.relative_to(ROOT)): page.read_text()
    for page in (ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md")))
}
WRITTEN = "\n".join(text for name, text in PAGES.items() if name != "docs/reference/options.md")


def examples(language, pages=PAGES):
    return [
        pytest.param(code, id=f"{name}-{number}")
        for name in pages
        for number, code in enumerate(
            re.findall(rf"^```{language}\n(.*?)^```", PAGES[name], re.DOTALL | re.MULTILINE)
        )
    ]


def calls(script):
    return [
        shlex.split(line, comments=True) for line in script.replace("\\\n", " ").splitlines() if line.strip()
    ]


def test_the_reference_is_current():
    assert PAGES["docs/reference/options.md"] == reference(), "run `make reference`"


def test_every_command_key_kind_and_method_is_explained():
    assert [name for name, _ in commands() if f"`{name.split()[0]}" not in PAGES["docs/commands.md"]] == []
    assert [
        kind
        for kind in Kind
        if f"`{kind}`" not in PAGES["docs/reference/rules.md"].partition("## Findings")[2]
    ] == []
    keys = {key for each in yaml_keys().values() for key in each}
    assert [key for key in keys if not re.search(rf"`{key}\b|\b{key}:", WRITTEN)] == []
    public = [*semantic.__all__, *(name for name in vars(semantic.Project) if name[0] != "_")]
    assert [
        name for name in public if f"`{name}" not in PAGES["docs/commands.md"].partition("## Python")[2]
    ] == []


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[name]):
        target = (ROOT / name).parent / file if file else ROOT / name
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("name", ["docs/internals/architecture.md", "CONTRIBUTING.md"])
def test_the_source_files_that_are_named_exist(name):
    files = [f"/{file.relative_to(ROOT)}" for top in SOURCE for file in (ROOT / top).rglob("*.py")]
    named = re.findall(r"[\w/]+\.py\b", PAGES[name])
    assert named and [each for each in named if not any(file.endswith(f"/{each}") for file in files)] == []


@pytest.mark.parametrize("script", examples("sh"))
def test_commands_have_the_options_that_examples_use(script):
    known = dict(commands())
    for words in [words[1:] for words in calls(script) if words[:1] == ["semantic"]]:
        command = known.get(" ".join(words[:2])) or known[words[0]]
        own = words[: words.index("--")] if "--" in words else words
        assert {word for word in own if word.startswith("--")} <= {
            name for each in command.params for name in each.opts
        }


@pytest.mark.parametrize("text", examples("yaml"))
def test_yaml_examples_load(text, tmp_path):
    document = yaml.safe_load(text)
    if document.keys() & {"jobs", "repos", "steps"}:  # Of other tools.
        assert "semantic" in text or "metric-contracts" in text
        return
    if document.keys() <= Settings.model_fields.keys() and not isinstance(document.get("models"), list):
        Settings.model_validate(yaml.load(text, yaml.BaseLoader))
    else:
        (tmp_path / "example.yml").write_text(text)
        documents = Documents([])
        documents.read(tmp_path, "example.yml")
        assert documents.problems == []
    jsonschema.validate(
        yaml.load(re.sub(r"(\d{4}-\d\d-\d\d|\boff(?=\}))", r"'\1'", text), yaml.SafeLoader), json_schema()
    )


def test_the_schema_takes_real_files_and_refuses_a_misspelt_key():
    validator = jsonschema.Draft202012Validator(json_schema())
    for file in [*(ROOT / "semantic/example").rglob("*.yml"), *(FIXTURES / "store").rglob("*.yml")]:
        validator.validate(yaml.safe_load(file.read_text()))
    assert not validator.is_valid({"metrics": [{"name": "a", "contracts": {"value_ranges": {"min": 1}}}]})
    assert not validator.is_valid({"warehous": "duckdb:///:memory:"})


def test_the_quickstart_runs(tmp_path, monkeypatch):
    with_the_example, in_dbt, for_editors = (
        each.values[0] for each in examples("sh", ["docs/start/quickstart.md", "docs/start/dbt-project.md"])
    )
    shop = Workspace(shutil.copytree(FIXTURES / "shop", tmp_path / "dbt"))
    monkeypatch.chdir(shop.root)
    shop.sql(shop.read("load.sql"))
    shop.write("semantic.yml", "models: virtual")  # In place of `dbt build`.
    for script, folder in ((with_the_example, tmp_path), (in_dbt + for_editors, shop.root)):
        monkeypatch.chdir(folder)
        for program, *words in calls(script):
            if program == "cd":
                monkeypatch.chdir(*words)
                continue
            result = shop.run(words[: words.index(">")] if ">" in words else words)
            assert result.exit_code == 0, result.output


@pytest.mark.parametrize("code", examples("python", ["docs/commands.md"]))
def test_the_python_example_runs(code, tmp_path):
    write_project(tmp_path / "semantic-demo", datetime.now(UTC))
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0
