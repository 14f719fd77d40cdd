"""Throw-away servers on loopback."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from tests.support.postgres import free_port

TRINO = Path(__file__).parents[2] / ".engines/trino/opt/trino-server"
OFFLINE = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true",
    "SNOWFLAKE_DISABLE_MINICORE": "true",
    "SF_OCSP_RESPONSE_CACHE_SERVER_ENABLED": "false",
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "NO_PROXY": "127.0.0.1",
}
"""Without these, the clouds' clients look for metadata services and certificate responders."""
_PATIENCE_SECONDS = 400
_QUICK_START = [
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:ReservedCodeCacheSize=256M",
    "-XX:+UseTransparentHugePages",
    "-Xverify:none",
    "-XX:MetaspaceSize=512M",
    "-Xmn1G",
]


@contextmanager
def _running(command, folder, is_ready, **environment):
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(
            command, cwd=folder, env=os.environ | environment, stdout=log, stderr=log, start_new_session=True
        )
    try:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not is_ready((folder / "log").read_text()):
            assert server.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()[-4000:]
            time.sleep(0.5)
        yield
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@contextmanager
def running_trino(folder):
    """Yields its port. The catalog `lake` reads Parquet, and the user `outsider` may not read stock."""
    assert TRINO.is_dir(), "`make test-engines` installs Trino for these tests"
    port, rules = free_port(), folder / "etc/rules.json"
    files = {
        "config.properties": f"""coordinator=true
            node-scheduler.include-coordinator=true
            http-server.http.port={port}
            http-server.log.enabled=false
            discovery.uri=http://127.0.0.1:{port}
            plugin.dir={folder}/plugin
            web-ui.enabled=false
            task.concurrency=1
            task.cpu-timer-enabled=false
            task.per-operator-cpu-timer-enabled=false
            task.status-refresh-max-wait=10s
            task.info-update-interval=10s
            enable-dynamic-filtering=false
            optimizer.optimize-hash-generation=false
            optimizer.join-reordering-strategy=NONE
            query.min-expire-age=5s
            query.max-history=20
            query.max-hash-partition-count=1
            query.min-hash-partition-count=1""",
        "node.properties": "node.environment=test\nnode.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1",
        "jvm.config": "\n".join(["-Xmx2G", *_QUICK_START]),
        "catalog/memory.properties": "connector.name=memory",
        "catalog/lake.properties": f"""connector.name=hive
            hive.metastore=file
            hive.table-statistics-enabled=false
            hive.collect-column-statistics-on-write=false
            hive.metastore.catalog.dir=file://{folder}/metastore
            hive.timestamp-precision=MICROSECONDS
            hive.parquet.time-zone=UTC
            hive.allow-register-partition-procedure=true
            hive.security=allow-all""",
        "access-control.properties": f"access-control.name=file\nsecurity.config-file={rules}",
        "rules.json": """{"tables": [
            {"user": "outsider", "table": "inventory", "privileges": ["INSERT"]},
            {"privileges": ["SELECT", "INSERT", "DELETE", "OWNERSHIP", "GRANT_SELECT"]}]}""",
    }
    for name, text in files.items():
        (folder / "etc" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "etc" / name).write_text("\n".join(line.strip() for line in text.splitlines()))
    (folder / "plugin").mkdir()
    for plugin in ("hive", "memory"):
        (folder / "plugin" / plugin).symlink_to(TRINO / "plugin" / plugin)
    command = [sys.executable, TRINO / "bin/launcher.py", "run", "--etc-dir", folder / "etc"]
    with _running([*command, "--data-dir", folder / "data"], folder, lambda log: "SERVER STARTED" in log):
        yield port


@contextmanager
def running_spark(folder):
    """Yields the port of Spark Connect."""
    home, port = Path(find_spec("pyspark").origin).parent, free_port()
    settings = {
        "connect.grpc.binding.address": "127.0.0.1",
        "connect.grpc.binding.port": port,
        "driver.bindAddress": "127.0.0.1",
        "driver.host": "127.0.0.1",
        "driver.memory": "2g",
        "driver.extraJavaOptions": " ".join(_QUICK_START),
        "ui.enabled": "false",
        "sql.catalogImplementation": "in-memory",
        "sql.shuffle.partitions": 1,
        "sql.adaptive.enabled": "false",
        "sql.artifact.isolation.enabled": "false",
        "broadcast.compress": "false",
        "shuffle.compress": "false",
        "executor.processTreeMetrics.enabled": "false",
        "sql.ui.explainMode": "simple",
        "sql.ui.retainedExecutions": 10,
        # Compiling each query takes longer than interpreting it over so few rows.
        "sql.codegen.wholeStage": "false",
        "sql.codegen.factoryMode": "NO_CODEGEN",
        # The least convenient default that a team's cluster may have.
        "sql.session.timeZone": "America/Denver",
    }
    command = [home / "bin/spark-submit", "--master", "local[2]"]
    command += [part for name, value in settings.items() for part in ("--conf", f"spark.{name}={value}")]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
    environment = {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    with _running(command, folder, lambda log: "Spark Connect server started" in log, **environment):
        yield port


@contextmanager
def running_stand_in(engine, folder):
    """Yields its port."""
    python, port = Path(__file__).parents[2] / ".venv-stand-ins/bin/python", free_port()
    assert python.exists(), "`make test-clouds` installs the stand-ins for these tests"
    command = [python, Path(__file__).with_name("stand_ins") / f"{engine}_server.py", str(port)]
    with _running(command, folder, lambda log: "running" in log, **OFFLINE):
        yield port
