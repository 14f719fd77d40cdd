"""A project's files cannot write to the warehouse, reach outside the project, or run code."""

import shutil

import pytest

SECRET = "hunter2"
MODEL = "models/fct_stock.sql"


@pytest.fixture
def outside(store):
    folder = store.root.parent / "outside"
    folder.mkdir()
    for name in ("secret.sql", "secret.yml", "secret.csv"):
        (folder / name).write_text(f"{SECRET}: {SECRET}\n{SECRET}\n")
    yield folder
    assert sorted(file.name for file in folder.iterdir()) == ["secret.csv", "secret.sql", "secret.yml"]


def refuses(store, command="check"):
    result = store.run(f"{command} --format json")
    assert result.exit_code in (2, 3) and SECRET not in result.output, result.output
    return result.output


@pytest.mark.parametrize("link", ["models/secret.sql", "metrics/secret.yml"])
def test_a_link_to_a_file_outside_is_not_followed(store, outside, link):
    (store.root / link).symlink_to(outside / link.partition("/")[2])
    assert "outside the project" in refuses(store)


def test_a_link_cannot_pass_another_kind_of_file_off_as_a_model(store):
    store.write(".env", SECRET)
    (store.root / "models/secret.sql").symlink_to("../.env")
    assert "links to" in refuses(store)


def test_a_link_within_the_repository_is_followed(store):
    store.commit("models")
    (store.root / MODEL).rename(store.root.parent / "common.sql")
    (store.root / MODEL).symlink_to("../../common.sql")
    assert store.check().status == "pass"


@pytest.mark.parametrize("paths", ["../outside", "{outside}"])
def test_dbts_paths_stay_inside(store, outside, paths):
    store.write("dbt_project.yml", f"name: store\nmodel-paths: ['{paths.format(outside=outside)}']")
    assert "outside the project" in refuses(store)


def test_our_own_files_are_not_written_through_a_link(store, outside):
    (store.root / ".semantic").symlink_to(outside)
    assert "outside the project" in store.check().errors[0]
    assert store.run("report").exit_code == 3


def test_a_linked_folder_outside_is_neither_read_nor_written(store, outside):
    shutil.rmtree(store.root / "contracts")
    (store.root / "contracts").symlink_to(outside)
    assert "outside the project" in refuses(store)
    assert store.run("pii classify raw.users.email contact_info").exit_code == 2


def test_a_state_outside_is_not_created_unless_the_environment_names_it(
    store, outside, monkeypatch, tmp_path
):
    settings = store.read("semantic.yml")
    store.write("semantic.yml", f"{settings}state: sqlite:///../outside/state.db")
    assert "outside the project" in store.check().errors[0]
    monkeypatch.setenv("SEMANTIC_STATE", f"sqlite:///{tmp_path}/elsewhere/state.db")
    store.write("semantic.yml", settings + "state: ${SEMANTIC_STATE}")
    assert store.check().errors == []


@pytest.mark.parametrize(
    "sql",
    [
        "delete from raw.orders",
        "select 1; drop table raw.orders",
        "with gone as (delete from raw.orders returning 1) select 1 as sku from gone",
        "copy (select 1) to '../outside/copied.csv'",
        "select * from query('drop table raw.orders')",
        "select content as sku from read_text('../outside/secret.csv')",
        "select * from enable_logging(storage = 'file', storage_path = 'written')",
        "select * from enable_profiling(format = 'json', save_location = 'written.json')",
        "{{ ''.__class__.__mro__[1].__subclasses__() }}",
        "{{ ref.__globals__ }}",
        "{{ cycler.__init__.__globals__.os.system('touch written') }}",
        "{% include '../outside/secret.sql' %}",
    ],
)
def test_a_model_only_reads(store, outside, sql):
    before = (store.root / "warehouse.duckdb").read_bytes()
    store.write(
        MODEL,
        f"select 1 as sku, 1 as stock_value, current_date as counted_on from ({sql})"
        if sql.startswith("select *")
        else sql,
    )
    refuses(store, "query stock_value")
    assert (store.root / "warehouse.duckdb").read_bytes() == before
    assert not list(store.root.glob("written*"))


def test_a_checkpoint_changes_nothing(store):
    before = (store.root / "warehouse.duckdb").read_bytes()
    store.write(MODEL, "select 1 as sku, 1 as stock_value, current_date as counted_on from checkpoint()")
    assert store.json("query stock_value")["rows"] == [[None]]
    assert (store.root / "warehouse.duckdb").read_bytes() == before


def test_yaml_builds_no_python_object(store):
    store.write("metrics/more.yml", "metrics: !!python/object/apply:os.system ['touch written']")
    refuses(store)
    assert not (store.root / "written").exists()


@pytest.mark.parametrize("link", ["dbt_packages", "dbt_packages/common"])
def test_a_dbt_package_may_be_linked_in(store, link):
    store.write("dbt_project.yml", "name: store\nmodel-paths: [models, metrics]")
    store.write("metrics/metrics.yml", "")
    store.write("contracts/stock.yml", "")
    package = {"dbt_project.yml": "name: common", ".dbtignore": "old", "models/lent.sql": "select 1 as a"}
    for file, text in package.items():
        store.write(f"../cache/dbt_packages/common/{file}", text)
    (store.root / link).parent.mkdir(exist_ok=True)
    (store.root / link).symlink_to(store.root.parent / "cache" / link)
    assert "lent.a" in store.json("lineage")["columns"]
