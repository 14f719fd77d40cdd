"""Our own parsers, on any text, give a result or one of our own errors."""

from contextlib import suppress
from datetime import timedelta

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlglot import exp

from semantic import InvalidError, SemanticError
from semantic.engine.selection import select_metrics
from semantic.engine.session import metric_graph
from semantic.io.yaml_reader import parse_yaml
from semantic_contracts.spec import guarantees
from semantic_contracts.spec.conditions import parse_constraint
from semantic_contracts.spec.durations import parse_duration, write_duration
from semantic_metrics.compiler import compile_query
from semantic_metrics.spec.query import Query
from tests.support.workspace import FIXTURES

seeded = settings(max_examples=300, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))


def made_of(words):
    pieces = st.sampled_from([*words.split(), " ", " ", "\n"]) | st.text(max_size=2)
    return st.lists(pieces, max_size=10).map("".join)


PROSE = made_of(
    "within by daily of and is unique 15 06:00 25:61 1.5 999999999999 ٣ ² "
    "minutes days years h UTC am pm , an id"
)


@seeded
@given(PROSE)
def test_durations_and_prose(text):
    with suppress(ValueError):
        assert parse_duration(text) >= timedelta()
    for read in (guarantees.age_limit, guarantees.retention):
        assert isinstance(read(text), timedelta | None)
    assert isinstance(guarantees.deadline(text), guarantees.Deadline | None)
    assert all(name in text.lower() or name in text for name in guarantees.unique_key(text) or ())


@seeded
@given(st.integers(0, 10**10))
def test_a_duration_is_read_back_as_it_was_written(seconds):
    assert parse_duration(write_duration(timedelta(seconds=seconds))) == timedelta(seconds=seconds)


@seeded
@given(made_of(">= < != 0 -1 and or between in ( ) ' ; -- /* not like is null length( select drop x ,"))
def test_constraints(text):
    with suppress(SemanticError):
        condition = parse_constraint(text, exp.column("amount"), "duckdb")
        assert isinstance(condition, exp.Paren) and not condition.find(exp.DML, exp.DDL, exp.Command)


@pytest.fixture
def manifest(store):
    return store.project()._manifest


@seeded
@given(made_of("tag: owner: model: source: revenue raw . orders * ? [ ] ! - , + : \\"))
def test_selectors(manifest, text):
    with suppress(SemanticError):
        assert set(select_metrics([text], manifest, metric_graph(manifest, {}))) <= set(manifest.contracts)


@seeded
@given(
    made_of(
        "order __ _ status metric_time month extract_dow - Dimension( TimeDimension( "
        "Metric( ' ) {{ }} .grain( , [ ]"
    )
)
def test_group_by_names(manifest, text):
    with suppress(SemanticError):
        assert compile_query(manifest.layer, Query(("revenue",), (text,))).columns[-1] == "revenue"


@seeded
@given(made_of("a: - [ ] { } , &x *x <<: ? ! !!set !!binary | > ' \" # --- ... % ~ = 010 \\ 2026-13-01"))
def test_any_yaml(text):
    with suppress(SemanticError):
        assert isinstance(parse_yaml(text, "a.yml", []), list)


@seeded
@given(
    st.recursive(
        st.text(),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(min_size=1), inner, max_size=3),
        max_leaves=8,
    )
)
def test_yaml_is_read_back_as_it_was_written(value):
    assert parse_yaml(yaml.safe_dump(value), "a.yml", []) == [value]


def places(holder):
    for key, value in list(holder.items() if isinstance(holder, dict) else enumerate(holder)):
        yield holder, key
        if isinstance(value, dict | list):
            yield from places(value)


FILES = ["semantic.yml", "models/sources.yml", "metrics/metrics.yml", "metrics/semantic_models.yml"]
ODD_VALUES = [None, "", "x", "-1", "1e999", "nan", [], {}, [[]], [None], {"x": None}, "{{", "a.b.c.d", "\0"]


@settings(seeded, max_examples=200)
@given(st.sampled_from(FILES), st.integers(0, 200), st.sampled_from(ODD_VALUES))
def test_any_value_anywhere_in_a_project(store, file, place, value):
    original = (FIXTURES / "store" / file).read_text()
    document = yaml.safe_load(original)
    every = list(places(document))
    holder, key = every[place % len(every)]
    holder[key] = value
    store.write(file, yaml.safe_dump(document))
    try:
        assert store.run("check --schema-only --no-notify").exit_code in (0, 1, 2, 3)
    finally:
        store.write(file, original)


@pytest.mark.parametrize(
    ("text", "hint"),
    [("a:\N{NO-BREAK SPACE}1\nb: 2", "no-break"), ("```yaml\na: 1\n```", "fence"), ("a:\n\tb: 1", "tabs")],
)
def test_yaml_that_was_pasted_is_refused_with_the_cause(text, hint):
    with pytest.raises(InvalidError) as refusal:
        parse_yaml(text, "a.yml", [])
    assert hint in refusal.value.problems[0].hint
