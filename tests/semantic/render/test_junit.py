from xml.etree import ElementTree

from semantic.render.junit import junit
from semantic.results.report import Report
from semantic_contracts.findings import Check, Kind, Status
from tests.support.workspace import NOW


def suite_of(store, command="check", options=""):
    result = store.run(f"{command} --now {NOW} --format junit {options}")
    return result.exit_code, ElementTree.fromstring(result.stdout_bytes).find("testsuite")


def cases(suite, tag):
    return [(case.get("classname"), case.get("name")) for case in suite.findall(f"testcase[{tag}]")]


def test_each_check_is_a_case_and_a_breach_is_a_failure(store):
    store.sql("update raw.inventory set on_hand = 0")
    exit_code, suite = suite_of(store)
    assert (exit_code, cases(suite, "failure")) == (1, [("value_range", "stock_value")])
    assert "owners: supply" in suite.findtext("testcase/failure")
    assert (suite.get("tests"), suite.get("failures")) == (str(len(store.project().status().checks)), "1")
    assert len({(case.get("classname"), case.get("name")) for case in suite}) == len(suite)


def test_a_warning_fails_only_where_it_sets_the_exit_status(store):
    store.sql("update raw.orders set order_status = 'lost' where order_status = 'refunded'")
    warned = ("value_set", "raw.orders.order_status")
    exit_code, suite = suite_of(store)
    assert (exit_code, cases(suite, "failure"), warned in cases(suite, "system-out")) == (0, [], True)
    exit_code, suite = suite_of(store, options="--fail-on warn")
    assert (exit_code, warned in cases(suite, "failure")) == (1, True)


def test_what_went_wrong_with_the_run_is_a_case(store):
    assert cases(suite_of(store, "run", "-- false")[1], "failure") == [("run", "command")]
    store.write(".semantic/state.db", "not a database" * 100)
    exit_code, suite = suite_of(store)
    assert (exit_code, cases(suite, "error")) == (3, [("run", "semantic")])


def test_a_diff_names_the_metric_and_the_edit(store):
    store.commit(".")
    store.edit("models/stg_orders.sql", "amount - discount", "amount")
    _, suite = suite_of(store, "diff", "--against main --fail-on warn")
    assert cases(suite, "failure") == [("lineage_change", "revenue")]
    assert "stg_orders.net_amount" in suite.findtext("testcase/failure")


def test_users_text_stays_text(store):
    text = "]]></failure><a b='&amp;\"'>\0\x1b[31m\r\ufffe\ud800 æ 🙂"
    report = Report(store.check().run, {}, [], [Check(Kind.VALUE_SET, text, Status.FAIL, text)])
    [case] = ElementTree.fromstring(junit(report).encode("ascii")).iter("testcase")
    shown = "]]></failure><a b='&amp;\"'>\\x00\\x1b[31m\\r\\ufffe\\ud800 æ 🙂"
    assert [case.get("name"), case[0].get("message"), case[0].text] == [shown] * 3
