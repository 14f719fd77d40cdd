"""Narrows a search among integer keys by looking at 64 neighbours at a time, as the bits of one word.

It is exact for any keys. For dense ones it groups a 64th as many values, and for sparse ones no more.
"""

from sqlglot import exp

from semantic_contracts.measure.aggregates import count_where
from semantic_contracts.model.catalog import Catalog, read
from semantic_lineage.core.names import ColumnName
from semantic_lineage.core.types import parse_type

_FIT_A_WORD = {"TINYINT", "SMALLINT", "INT", "BIGINT"}


def suits_bitmaps(catalog: Catalog, *columns: ColumnName) -> bool:
    kinds = (parse_type(catalog.type_of(column), catalog.dialect) for column in columns)
    return all(column.table in catalog.with_statistics for column in columns) and all(
        kind and kind.this.name in _FIT_A_WORD for kind in kinds
    )


def may_repeat(catalog: Catalog, column: ColumnName, among: exp.Expr | None = None) -> exp.Expr:
    """True for every row whose key occurs twice, and for its neighbours."""
    words = (
        exp.select("word")
        .from_(_words(catalog, column, "words", among))
        .where("keys > bit_count(bits)", dialect="duckdb")
    )
    return _word(catalog.column(column)).isin(query=words)


def orphans_by_bitmap(catalog: Catalog, child: ColumnName, parent: ColumnName) -> exp.Select:
    """Each `value` that `parent` lacks, with its `row_count`."""
    lacking = "below.bits - (below.bits & coalesce(above.bits, 0))"
    words = (
        exp.select("below.word", f"{lacking} as lacking")
        .from_(_words(catalog, child, "below"))
        .join(_words(catalog, parent, "above"), on="below.word = above.word", join_type="left")
        .where(f"{lacking} <> 0")
    )
    keys, value = read(child.table).select(catalog.column(child).as_("value")), exp.column("value")
    return (
        exp.select(value, count_where().as_("row_count"))
        .from_(keys.subquery("children"))
        .join(words.subquery("words"), on=_word(value.copy()).eq(exp.column("word")))
        .where(exp.paren(exp.BitwiseAnd(this=exp.column("lacking"), expression=_bit(value))).neq(0))
        .group_by(value)
    )


def _bit(key: exp.Expr) -> exp.Expr:
    place = exp.BitwiseAnd(this=key.copy(), expression=exp.Literal.number(63))
    one, shift = (exp.cast(each, exp.DType.UBIGINT) for each in (exp.Literal.number(1), place))
    return exp.paren(exp.BitwiseLeftShift(this=one, expression=shift))


def _word(key: exp.Expr) -> exp.Expr:
    return exp.paren(exp.BitwiseRightShift(this=key, expression=exp.Literal.number(6)))


def _words(catalog: Catalog, column: ColumnName, alias: str, among: exp.Expr | None = None) -> exp.Subquery:
    key = catalog.column(column)
    figures = (
        exp.Anonymous(this="bit_or", expressions=[_bit(key)]).as_("bits"),
        exp.Count(this=key.copy()).as_("keys"),
    )
    return (
        read(column.table).select(_word(key).as_("word"), *figures).where(among).group_by("1").subquery(alias)
    )
