PYTHON ?= python3
BIN := .venv/bin
# Most installed modules are never imported, and Python compiles the others when they are.
INSTALL := install --quiet --disable-pip-version-check --no-compile
# The demo needs only pip. The tests' environments are large, and uv fills them far faster.
UV := $(BIN)/uv --quiet --no-python-downloads
CREATE = $(UV) venv --clear --python $(PYTHON) $(@D) && $(UV) pip install --python $(@D)
export DO_NOT_TRACK := 1
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-installs test-services test-engines test-clouds test-lowest environments lint bench reference docs

demo: .venv/.product
	$(BIN)/semantic demo

test: .venv/.installed
	$(BIN)/pytest -q -n auto

test-installs: .venv/.installed .venv-dbt/.installed
	$(BIN)/pytest -q -n auto -m installs

# The tests start and stop their own PostgreSQL and Chromium, from the programs that are installed.
test-services: .venv/.installed .venv-airflow/.installed .venv-dagster/.installed .engines/actionlint
	$(BIN)/pytest -q -n auto -m "postgres or browser or pre_commit or actionlint"
	.venv-dagster/bin/pytest -q -m dagster tests/semantic/hooks/test_dagster.py
	.venv-airflow/bin/pytest -q -m airflow tests/semantic/hooks/test_airflow.py

# The tests start and stop their own PostgreSQL, Trino and Spark, one to a worker. They need Java 17.
test-engines: .venv-engines/.installed .venv-dbt/.installed .engines/trino
	.venv-engines/bin/pytest -q -n 3 --dist loadgroup -m engine tests/engines

# Real dbt adapters, on stand-ins. Where the machine allows it, they get a network that has only loopback.
OFFLINE = $(shell unshare --net ip link set lo up 2>/dev/null && echo "unshare --net sh -c 'ip link set lo up && exec \"\$$@\"' -")
test-clouds: .venv-clouds/.installed .venv-stand-ins/.installed
	$(OFFLINE) .venv-clouds/bin/pytest -q -n 2 --dist loadgroup -m cloud tests/engines

# The longest stories are left out: they repeat queries that shorter tests also send.
LONGEST := docs contracts/causes contracts/rules/test_periods.py robustness/test_nothing_leaks.py \
	semantic/ingestion/test_kafka.py
test-lowest: .venv-lowest/.installed
	.venv-lowest/bin/pytest -q -n auto $(LONGEST:%=--ignore tests/%) -k "not (100_kills or random_loads or sqlite-ledger)"

environments: .venv/.installed .engines/trino .engines/actionlint \
	$(patsubst %,.venv-%/.installed,stand-ins clouds engines dbt airflow dagster lowest docs)

bench: .venv/.installed .venv-soda/.installed .venv-metricflow/.installed
	$(BIN)/python -m benchmarks.speed $(ONLY)

reference: .venv/.installed
	$(BIN)/python -m tests.docs.reference > docs/reference/options.md

# To read it with search, serve the folder: python3 -m http.server --bind 127.0.0.1 --directory build/site
docs: .venv-docs/.installed
	NO_MKDOCS_2_WARNING=1 .venv-docs/bin/mkdocs build

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.product: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip $(INSTALL) --constraint constraints.txt --editable .
	touch $@

.venv/.installed: .venv/.product | $(BIN)/uv
	$(UV) pip install --python .venv --constraint constraints.txt --editable ".[dev]"
	touch $@

$(BIN)/uv: | .venv/.product
	$(BIN)/pip $(INSTALL) uv==0.13.15

# dbt's pins conflict with mypy's, and the product only ever runs dbt as another program.
.venv-dbt/.installed: tests/semantic/project/dbt/requirements.txt | $(BIN)/uv
	$(CREATE) --requirement $<
	touch $@

# Each orchestrator brings many pins of its own.
.venv-airflow/.installed .venv-dagster/.installed: .venv-%/.installed: pyproject.toml tests/semantic/hooks/%-constraints.txt | $(BIN)/uv
	$(CREATE) \
		--constraint tests/semantic/hooks/$*-constraints.txt --editable ".[$*,postgres]" pytest
	touch $@

# Spark brings pandas, whose mere presence slows DuckDB's start.
.venv-engines/.installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(CREATE) --constraint constraints.txt \
		--editable ".[postgres,trino]" "pyspark[connect]" pytest pytest-xdist
	touch $@

.venv-clouds/.installed: pyproject.toml tests/engines/cloud-constraints.txt | $(BIN)/uv
	$(CREATE) \
		--constraint tests/engines/cloud-constraints.txt --editable ".[bigquery,snowflake]" pytest pytest-xdist
	touch $@

# fakesnow needs an older sqlglot. The last step compiles ZetaSQL, once.
.venv-stand-ins/.installed: tests/engines/stand_ins/requirements.txt | $(BIN)/uv
	$(CREATE) --requirement $<
	.venv-stand-ins/bin/python tests/engines/stand_ins/zeta.py
	touch $@

# With pip, which the tests expect install hints to name.
.venv-lowest/.installed: pyproject.toml | $(BIN)/uv
	mkdir -p build && $(PYTHON) tests/support/lowest_versions.py > build/lowest-constraints.txt
	$(CREATE) --constraint build/lowest-constraints.txt --editable ".[dev]" pip
	touch $@

.venv-docs/.installed: | $(BIN)/uv
	$(CREATE) mkdocs==1.6.1 mkdocs-material==9.8.3
	touch $@

.engines/trino:
	micromamba create --quiet --yes --prefix $(CURDIR)/$@ --channel conda-forge --no-deps trino-server=434

.engines/actionlint:
	micromamba create --quiet --yes --prefix $(CURDIR)/$@ --channel conda-forge actionlint=1.7.12 shellcheck

.venv-soda/.installed .venv-metricflow/.installed: .venv-%/.installed: benchmarks/speed/peers/%.txt | $(BIN)/uv
	$(CREATE) --requirement $<
	touch $@
