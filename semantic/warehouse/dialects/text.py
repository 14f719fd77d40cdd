"""Text and JSON functions that sqlglot writes in a form that the engine refuses."""

from functools import reduce

from sqlglot import exp

from semantic.warehouse.dialects.engine import OF_TEXT, Engine, call


def lenient_cast(node: exp.Expr, engine: Engine) -> exp.Expr | None:
    """Without these, it is written as a plain CAST."""
    if isinstance(node, exp.TryCast) and engine.family in ("spark", "snowflake"):
        value = exp.cast(node.this, "text") if engine.family == "snowflake" else node.this.copy()
        return exp.TryCast(this=value, to=node.to.copy(), safe=True, requires_string=True)
    return None


def flag_as_text(node: exp.Expr, engine: Engine) -> exp.Expr | None:
    """Redshift casts no boolean to text."""
    if engine.family != "redshift" or not (
        isinstance(node, exp.Cast) and node.is_type(*exp.DataType.TEXT_TYPES)
    ):
        return None
    value = node.this.unnest()
    if engine.holds(value, "boolean") or isinstance(
        value, exp.Predicate | exp.Connector | exp.Not | exp.Boolean
    ):
        return exp.case().when(value, exp.convert("true")).when(exp.not_(value), exp.convert("false"))
    return None


def hash_of_text(node: exp.Expr, engine: Engine) -> exp.Expr | None:
    if not (isinstance(node, exp.SHA2) and node.meta_get(OF_TEXT)):
        return None
    match engine.family:
        case "postgres":
            return call("encode", call("sha256", call("convert_to", node.this, "UTF8")), "hex")
        case "trino":
            return call("lower", call("to_hex", call("sha256", call("to_utf8", node.this))))
        case "bigquery":
            return call("to_hex", call("sha256", node.this))
    return None


def json_member(node: exp.Expr, engine: Engine) -> exp.Expr | None:
    """It becomes `json_extract_path_text`, which takes neither text nor jsonb."""
    if engine.family != "postgres" or not isinstance(node, exp.JSONExtractScalar):
        return None
    if not node.args.get("only_json_types"):
        node.set("this", exp.cast(node.this, "json"))
    return None


def joined_text(node: exp.Expr, engine: Engine) -> exp.Expr | None:
    if not (isinstance(node, exp.ConcatWs) and engine.family == "bigquery") or node.args.get("coalesce"):
        return None
    separator, *parts = node.expressions
    joined: exp.Expr = reduce(lambda text, part: call("CONCAT", text, separator, part), parts)
    return joined.copy()
