"""The routes of BigQuery's REST API that dbt-bigquery calls, on loopback, with ZetaSQL behind them."""

import gc
import json
import re
import sys
import threading
import time
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import duckdb
import sqlglot
from zeta import Table, ZetaSql
from zetasql.core.exceptions import ServerError

_TABLE = re.compile(r"`proj`\.`([^`]+)`\.`([^`]+)`( AS )?")
_API_TYPES = {"INT64": "INTEGER", "FLOAT64": "FLOAT", "BOOL": "BOOLEAN"}
_DUCKDB_TYPES = {"INT64": "bigint", "FLOAT64": "double", "STRING": "text", "BOOL": "boolean", "DATE": "date"}
_DUCKDB_TYPES |= {
    "DATETIME": "timestamp",
    "TIMESTAMP": "timestamptz",
    "NUMERIC": "decimal(28, 9)",
    "BIGNUMERIC": "decimal(28, 9)",
}
_FEW_ROWS = 100
_JOBS_KEPT = 50
_transpile = cache(sqlglot.transpile)
_CODES = {"notFound": 404, "accessDenied": 403, "invalidQuery": 400}


class RefusedError(Exception):
    """With BigQuery's reason, and its message."""


class Project:
    def __init__(self):
        self.engine, self.tables, self.described, self.jobs = ZetaSql(), {}, {}, {}
        self.digits, self._analysed = {}, {}
        self.settings = {"denied": [], "rows_by": "zetasql"}
        self.duckdb = duckdb.connect(config={"threads": 1})
        self.duckdb.execute("set timezone = 'UTC'")
        self.seen = {"cancels": 0, "refused": [], "statements": []}

    def set_up(self, order):
        """For the tests' own use."""
        self.settings |= order.get("settings", {})
        if "table" in order:
            key = tuple(order["table"])
            self.tables.pop(key, None)
            if "file" in order:
                self.tables[key] = Table(order["columns"], [order["file"]])
                self.digits[key] = order["digits"]
                self.described[key] = {"type": "TABLE", "lastModifiedTime": str(time.time_ns() // 10**6)}
        if "plain_numerics" in order:
            self.digits[tuple(order["plain_numerics"])] = {}
        if "describe" in order:
            self.described[tuple(order["describe"])] |= order["as"]
        if order.get("take"):
            seen, self.seen = self.seen, {"cancels": 0, "refused": [], "statements": []}
            return seen
        return {}

    def table(self, dataset, name):
        if dataset in self.settings["denied"]:
            raise RefusedError(
                "accessDenied", f"Access Denied: Table proj:{dataset}.{name}: Permission denied"
            )
        if dataset != "main" and not any(each == dataset for each, _ in self.tables):
            raise RefusedError("notFound", f"Not found: Dataset proj:{dataset}")
        parts = [
            each
            for key, each in sorted(self.tables.items())
            if key[0] == dataset and fnmatchcase(key[1], name)
        ]
        if not parts:
            raise RefusedError("notFound", f"Not found: Table proj:{dataset}.{name}")
        return (
            Table(parts[-1].columns, [file for part in parts for file in part.files])
            if parts[1:]
            else parts[0]
        )

    def describe(self, dataset, name):
        reference = {"projectId": "proj", "datasetId": dataset, "tableId": name}
        if dataset == "_results":
            _, schema, rows = self.jobs[name.replace("_", "-")]
            return {"tableReference": reference, "schema": schema, "numRows": str(len(rows))}
        schema = _schema(self.table(dataset, name).columns.items())
        for field in schema["fields"]:
            field |= self.digits[dataset, name].get(field["name"], {})
        return {"tableReference": reference, "schema": schema, **self.described[dataset, name]}

    def start(self, job):
        query, id = job["configuration"]["query"], job["jobReference"]["jobId"]
        sql, tables = query["query"], {}
        self.seen["statements"].append(sql)

        def flat(found):
            dataset, name, has_alias = found.groups()
            described = self.described.get((dataset, name), {})
            column = described.get("requirePartitionFilter") and described["timePartitioning"]["field"]
            if column and not re.search(rf"^[^)]*? WHERE .*{column}`? [<>=]", sql[found.end() :], re.S):
                raise RefusedError(
                    "invalidQuery", f"Cannot query over table '{dataset}.{name}' without a filter"
                )
            tables[f"{dataset} {name}"] = self.table(dataset, name)
            return f"`{dataset} {name}`" + (has_alias or f" AS `{name}`")

        try:
            text, by = _TABLE.sub(flat, sql), None if sql.endswith("LIMIT 0") else self.settings["rows_by"]
            if by == "duckdb" and sum(table.size for table in tables.values()) < _FEW_ROWS:
                by = "zetasql"
            columns, rows = self.engine.run(text, tables) if by == "zetasql" else self._typed(text, tables)
            if by == "duckdb":
                rows = self._by_duckdb(text, tables, [kind for _, kind in columns])
        except ServerError as error:
            self.seen["refused"].append([error.message, sql])
            raise RefusedError("invalidQuery", error.message) from None
        query["destinationTable"] = {
            "projectId": "proj",
            "datasetId": "_results",
            "tableId": id.replace("-", "_"),
        }
        job["jobReference"]["location"] = "US"
        size = str(sum(table.size for table in tables.values()))  # A byte for each row.
        statistics = {"statementType": "SELECT", "totalBytesBilled": size, "totalBytesProcessed": size}
        job |= {"status": {"state": "DONE"}, "statistics": {"query": statistics}}
        self.jobs[id] = job, _schema(columns), [{"f": [{"v": _text(cell)} for cell in row]} for row in rows]
        while len(self.jobs) > _JOBS_KEPT:
            del self.jobs[next(iter(self.jobs))]
        return job

    def _typed(self, sql, tables):
        """Many tests send the same statement about other rows."""
        key = sql, repr({name: table.columns for name, table in tables.items()})
        if key not in self._analysed:
            self._analysed[key] = self.engine.run_without_rows(sql, tables)
        return self._analysed[key]

    def _by_duckdb(self, sql, tables, kinds):
        """ZetaSQL takes minutes to join thousands of rows, so it only types the statement."""
        for name, table in tables.items():
            quoted = {
                sqlglot.to_identifier(column, True).sql(): kind for column, kind in table.columns.items()
            }
            casts = (f"{column}::{_DUCKDB_TYPES[kind]} as {column}" for column, kind in quoted.items())
            self.duckdb.execute(
                f'create or replace view "{name}" as from read_parquet({table.files}) select '
                + ", ".join(casts)
            )
        names = [f"c{at}" for at in range(len(kinds))]
        typed = ", ".join(f"{name}::{_in_duckdb(kind)}" for name, kind in zip(names, kinds, strict=True))
        [translated] = _transpile(sql, "bigquery", "duckdb")
        try:
            return self.duckdb.execute(
                f"select {typed} from ({translated}) as result({', '.join(names)})"
            ).fetchall()
        except duckdb.Error as error:
            print(error, sql, translated, sep="\n", flush=True)
            raise RefusedError("invalidQuery", str(error)) from None

    def results(self, id, *, with_rows):
        job, schema, rows = self.jobs[id]
        about = {
            "jobReference": job["jobReference"],
            "jobComplete": True,
            "schema": schema,
            "totalRows": str(len(rows)),
        }
        return about | ({"rows": rows} if with_rows else {})


def _in_duckdb(kind):
    if isinstance(kind, list):
        return f"struct({', '.join(f'{name} {_in_duckdb(each)}' for name, each in kind)})[]"
    return _DUCKDB_TYPES[kind]


def _schema(columns):
    fields, names = [], []
    for at, (name, kind) in enumerate(columns):
        name = f"f{at}_" if not name or name.startswith("$") or name in names else name
        names.append(name)
        if isinstance(kind, list):
            fields.append({"name": name, "type": "RECORD", "mode": "REPEATED", **_schema(kind)})
        else:
            fields.append({"name": name, "type": _API_TYPES.get(kind, kind), "mode": "NULLABLE"})
    return {"fields": fields}


def _text(cell):
    if isinstance(cell, list):
        return [{"v": {"f": [{"v": _text(member)} for member in each.values()]}} for each in cell]
    if isinstance(cell, datetime) and cell.tzinfo:
        return str((cell - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1))
    if isinstance(cell, Decimal):
        whole, _, fraction = f"{cell:f}".partition(".")
        return f"{whole}.{fraction.rstrip('0')}".rstrip(".")
    if isinstance(cell, date):
        return cell.isoformat()
    return None if cell is None else str(cell).lower() if isinstance(cell, bool) else str(cell)


class Routes(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    one_at_a_time = threading.Lock()

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        try:
            with self.one_at_a_time:
                status, answer = 200, self.answer(json.loads(body or "{}"))
        except Exception as error:  # The client would try again for ten minutes after a dropped line.
            reason, message = error.args if isinstance(error, RefusedError) else ("invalidQuery", repr(error))
            status = _CODES[reason]
            answer = {
                "error": {
                    "code": status,
                    "message": message,
                    "errors": [{"message": message, "reason": reason}],
                }
            }
        content = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def answer(self, body):
        project = self.server.project
        match unquote(urlsplit(self.path).path).split("/"):
            case [_, "stand-in"]:
                return project.set_up(body)
            case [*_, "jobs"]:
                return project.start(body)
            case [*_, "jobs", id]:
                return project.jobs[id][0]
            case [*_, "jobs", id, "cancel"]:
                project.seen["cancels"] += 1
                return {"job": project.jobs[id][0]}
            case [*_, "queries", id]:
                return project.results(id, with_rows="maxResults=0" not in self.path)
            case [*_, "datasets", dataset, "tables", name]:
                return project.describe(dataset, name)
        raise RefusedError("notFound", f"Not found: {self.path}")

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Routes)
    server.project = Project()
    gc.freeze()
    gc.set_threshold(200_000, 20, 1000)
    print("BigQuery's stand-in is running", flush=True)
    server.serve_forever()
