"""Past each limit comes a quick refusal, in a process whose memory and time are capped."""

import resource
import subprocess
import sys

import pytest

from semantic import EvaluationError
from semantic.io.yaml_reader import parse_yaml
from semantic.project.jinja import render
from tests.support.workspace import NOW

MODEL = "models/fct_stock.sql"


def doubling(first, step, times):
    return first + "".join(step.format(n=n + 1, before=n) for n in range(times))


def jinja(template):
    return {MODEL: template + " select 1 as sku"}


def derived(count, inputs):
    step = "  - {{name: m{n}, type: derived, type_params: {{expr: a, metrics: [" + inputs + "]}}}}\n"
    return {
        "metrics/more.yml": doubling(
            "metrics:\n  - {name: m0, type: simple, type_params: {measure: buyers}}\n", step, count
        )
    }


CASES = {
    "a huge file": (lambda: {"metrics/big.yml": "#" * 21_000_000}, "limit of 20 MB"),
    "deep brackets": (lambda: {"metrics/deep.yml": "[" * 200 + "]" * 200}, "100 levels"),
    "brackets that libyaml may refuse first": (lambda: {"metrics/deep.yml": "[" * 40_000}, "deep.yml"),
    "deep blocks": (lambda: {"metrics/deep.yml": "- " * 40_000 + "a"}, "100 levels"),
    "aliases": (
        lambda: {
            "semantic.yml": doubling("vars:\n a0: &a0 [x]\n", " a{n}: &a{n} [*a{before}, *a{before}]\n", 60)
        },
        "aliases",
    ),
    "a chain of aliases": (
        lambda: {"semantic.yml": doubling("vars:\n a0: &a0 [x]\n", " a{n}: &a{n} [*a{before}]\n", 900)},
        "100 levels",
    ),
    "an alias in itself": (lambda: {"metrics/loop.yml": "metrics: &a [*a]"}, "contains itself"),
    "long SQL": (lambda: {MODEL: "select " + "1 + " * 600_000 + "1"}, "2,000,000 characters"),
    "deep SQL": (lambda: {MODEL: "select " + "(" * 50_000 + "1" + ")" * 50_000}, "100 deep"),
    "many negations": (lambda: {MODEL: "select " + "not " * 50_000 + "true"}, "100 deep"),
    "a chain of fields": (lambda: {MODEL: "select a" + ".a[1]::int" * 50_000}, "100 deep"),
    "a chain of sums": (
        lambda: {MODEL: "select 1 as sku, now() as counted_on, 1" + "+1-1" * 3000 + " as stock_value"},
        "too deeply",
    ),
    "a chain of models": (
        lambda: {
            MODEL: "select * from m1200",
            "models/m0.sql": "select 1 as sku, current_date as counted_on, 1 as stock_value",
            **{f"models/m{n + 1}.sql": f"select * from m{n}" for n in range(1200)},
        },
        "in a chain",
    ),
    "a deep constraint": (
        lambda: {"contracts/a.yml": "dataset: raw.users\nwhere: " + "(" * 9000 + "true" + ")" * 9000},
        "100 deep",
    ),
    "loops": (
        lambda: jinja("{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}"),
        "steps",
    ),
    "much output": (
        lambda: jinja("{% for a in range(9999) %}" + " " * 9999 + "{% endfor %}"),
        "2,000,000 characters",
    ),
    "repeated text": (lambda: jinja("{{ 'x' * 10 ** 10 }}"), "too large"),
    "a power": (lambda: jinja("{{ 9 ** (9 ** 9) }}"), "too large"),
    "padding": (lambda: jinja("{{ 'x'.ljust(10 ** 10) }}"), "too large"),
    "a width": (lambda: jinja("{{ '%9999999999d' | format(1) }}"), "too large"),
    "doubled text": (lambda: jinja("{% set a = 'x' %}" + "{% set a = a ~ a %}" * 60), "too large"),
    "a doubled list": (
        lambda: jinja("{% set a = [1] %}" + "{% set a = [a, a] %}" * 60 + "{{ a }}"),
        "too large",
    ),
    "a macro that forks": (
        lambda: jinja(
            "{% macro f(n) %}{% if n %}{{ f(n - 1) }}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(60) }}"
        ),
        "steps",
    ),
    "a filter": (
        lambda: {
            "metrics/more.yml": "metrics: [{name: a, type: simple, type_params: {measure: buyers}, "
            "filter: \"{{ 'x' * 10 ** 10 }}\"}]"
        },
        "too large",
    ),
    "a chain of metrics": (lambda: derived(400, "{{name: m{before}, alias: a}}"), "25 levels"),
    "metrics that fork": (
        lambda: derived(24, "{{name: m{before}, alias: a}}, {{name: m{before}, alias: b}}"),
        "1,000 inputs",
    ),
}


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (40, 40))


@pytest.mark.parametrize(("files", "message"), CASES.values(), ids=CASES)
def test_refusal(store, files, message):
    for file, text in files().items():
        store.write(file, text)
    command = [sys.executable, "-m", "semantic", "check", "--now", NOW, "--format", "json", "--threads", "1"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=capped)
    assert done.returncode in (2, 3), done.stderr[-2000:]
    assert message in done.stdout


def test_what_real_projects_do_is_well_inside_the_limits(store):
    column = "case when on_hand = {{ n }} then 1 end as {{ 'c%04d' | format(n) }}"
    wide = "{% for n in range(1500) %}, " + column + "{% endfor %}"
    many = " or ".join(f"on_hand = {n}" for n in range(300))
    store.edit(
        MODEL, "as counted_on", f"as counted_on, {'abs(' * 30}1{')' * 30} as one, {many} as is_known {wide}"
    )
    assert store.check("stock_value").status == "pass"


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{{ '%s < 250000' | format('a') }}", "a < 250000"),
        ("{{ '{}::int >= 20240101'.format('d') }}", "d::int >= 20240101"),
        ("{{ 250000 | round }} {{ 20240101 | replace('-', '') }}", "250000 20240101"),
        ("{% set l = range(1500) | list %}{% for _ in l if l | length < 2 %}x{% endfor %}", ""),
    ],
)
def test_a_large_number_is_not_a_large_value(template, text):
    assert render(template, {}) == text


@pytest.mark.parametrize(
    "template", ["{{ '{:>999999999}'.format(1) }}", "{{ '%.999999999f' % 1 }}", "{{ 'a' | center(10 ** 9) }}"]
)
def test_a_large_width_is(template):
    with pytest.raises(EvaluationError, match="too large"):
        render(template, {})


def test_only_aliases_count_against_the_limit_on_values():
    problems = []
    [document] = parse_yaml("a: [" + "1," * 500_001 + "]", "big.yml", problems)
    assert (len(document["a"]), problems) == (500_001, [])
