"""How OpenLineage's naming rules spell a table, so that a catalog joins our events to other tools'."""

from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from semantic.warehouse.base import Relation
from semantic.warehouse.settings import ConnectionSettings

_PORTS = {"postgres": 5432, "redshift": 5439, "trino": 443}


class DatasetName(NamedTuple):
    namespace: str
    name: str


def dataset_name(relation: Relation, settings: ConnectionSettings) -> DatasetName | None:
    """None on an engine for which there is no rule."""
    engine, login, catalog = settings.engine, dict(settings.login), relation.catalog or settings.catalog
    if engine == "postgres" and "url" in login:
        url = urlsplit(login["url"])
        host, _, port = url.netloc.rpartition("@")[2].partition(":")
        login, catalog = {"host": host, "port": port}, catalog or unquote(url.path[1:])
    host = login.get("host", "")
    if engine == "redshift":  # Its host is cluster.id.region.redshift.amazonaws.com.
        host = ".".join(host.split(".")[0:3:2]) if host.endswith(".amazonaws.com") else host
    namespace = {
        **{name: f"{name}://{host}:{login.get('port') or port}" for name, port in _PORTS.items()},
        "snowflake": f"snowflake://{login.get('account')}",
        "bigquery": "bigquery",
        "databricks": f"databricks://{host}",
        "athena": f"awsathena://athena.{login.get('region_name')}.amazonaws.com",
    }.get(engine)
    if not namespace or settings.problem or "@" in str(catalog):
        return None
    schema = relation.schema or settings.schema or ("public" if engine == "postgres" else None)
    parts = (
        part.strip('"`') if part[0] in '"`' or engine != "snowflake" else part.upper()
        for part in (catalog, schema, relation.name)
        if part
    )
    return DatasetName(namespace, ".".join(parts))
