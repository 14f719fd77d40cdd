"""Rewrites what sqlglot would pass to PostgreSQL in a form that it refuses."""

from sqlglot import exp

from semantic.warehouse.base import OF_TEXT


def for_postgres(tree: exp.Expr) -> exp.Expr:
    if not tree.find(exp.SHA2, exp.JSONExtractScalar):
        return tree
    tree = tree.copy()
    for node in reversed(list(tree.find_all(exp.SHA2, exp.JSONExtractScalar, bfs=False))):
        if isinstance(node, exp.SHA2) and node.meta.get(OF_TEXT):
            as_bytes = _call("convert_to", node.this, exp.Literal.string("UTF8"))
            node.replace(_call("encode", _call("sha256", as_bytes), exp.Literal.string("hex")))
        elif isinstance(node, exp.JSONExtractScalar) and not node.args.get("only_json_types"):
            # It becomes `json_extract_path_text`, which takes neither text nor jsonb.
            node.set("this", exp.cast(node.this, "json"))
    return tree


def _call(function: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=function, expressions=list(arguments))
