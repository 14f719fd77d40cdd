"""One form for the expressions that a linter turns into each other, and that are equal on every engine."""

from sqlglot import exp


def to_one_form(query: exp.Query) -> None:
    """In place, and from the inside out."""
    for case in reversed(list(query.find_all(exp.Case, bfs=False))):
        otherwise = case.args.get("default")
        inner = otherwise and otherwise.unnest()
        if isinstance(inner, exp.Null):
            case.set("default", None)
        elif isinstance(inner, exp.Case) and inner.this == case.this:
            case.set("ifs", [*case.args["ifs"], *inner.args["ifs"]])
            case.set("default", inner.args.get("default"))
        if not case.this and len(case.args["ifs"]) == 1 and (shorter := _as_coalesce(case)):
            case.replace(shorter)


def _as_coalesce(case: exp.Case) -> exp.Expr | None:
    [branch] = case.args["ifs"]
    condition, then, otherwise = branch.this.unnest(), branch.args["true"], case.args.get("default")
    if isinstance(then, exp.Boolean) and isinstance(otherwise, exp.Boolean) and then != otherwise:
        known = exp.Coalesce(this=condition, expressions=[exp.false()])
        return known if then.this else exp.Not(this=known)
    test = condition.this.unnest() if isinstance(condition, exp.Not) else condition
    if not (isinstance(test, exp.Is) and isinstance(test.expression, exp.Null)):
        return None
    is_negated = (test is not condition) != bool(test.args.get("negate"))
    value, stand_in = (then, otherwise) if is_negated else (otherwise, then)
    if value is None or value.unnest() != test.this.unnest():
        return None
    if stand_in is None or isinstance(stand_in, exp.Null):
        return exp.Paren(this=value)
    return exp.Coalesce(this=value, expressions=[stand_in])
