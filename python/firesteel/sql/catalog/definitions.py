"""A relation's definition, as `DESCRIBE` and `SHOW CREATE TABLE` give it."""

from collections.abc import Iterable

from firesteel.errors import AnalysisException
from firesteel.sql import types as T
from firesteel.sql.catalog.metastore import Relation, TableDefinition, ViewDefinition
from firesteel.sql.catalog.names import CATALOG, show_name
from firesteel.sql.catalog.resolver import Resolver
from firesteel.sql.catalog.shared.relations import SharedRelation
from firesteel.sql.quoting import quote_name, quote_text
from firesteel.sql.types.nested import field_ddl

Line = tuple[str, str, str | None]


def schema_of(resolver: Resolver, relation: Relation) -> T.StructType:
    """The columns as they were declared, comments included."""
    if relation.definition is None:
        return T.schema_from_json(resolver.frame_of(relation).schema)
    return relation.definition.schema


def column_lines(fields: Iterable[T.StructField]) -> list[Line]:
    return [(f.name, f.dataType.simpleString(), f.metadata.get("comment")) for f in fields]


def description(resolver: Resolver, relation: Relation, extended: bool) -> list[Line]:
    """The rows of `DESCRIBE TABLE`."""
    schema, definition = schema_of(resolver, relation), relation.definition
    lines = column_lines(schema)
    if relation.temporary:
        return lines
    if isinstance(definition, TableDefinition) and definition.partition_by:
        lines += [("# Partition Information", "", ""), ("# col_name", "data_type", "comment")]
        lines += column_lines(schema[name] for name in definition.partition_by)
    if extended:
        facts = {"Catalog": CATALOG, "Database": relation.database, "Table": relation.name}
        lines += [("", "", ""), ("# Detailed Table Information", "", "")]
        lines += [(key, text, "") for key, text in (facts | _facts(relation)).items() if text]
    return lines


def _facts(relation: Relation) -> dict[str, str | None]:
    def listed(pairs: dict[str, str]) -> str:
        return f"[{', '.join(f'{k}={v}' for k, v in sorted(pairs.items()))}]" if pairs else ""

    if isinstance(relation, SharedRelation):
        snapshot = relation.place.open()
        return {
            "Type": "SHARED",
            "Provider": "shared",
            "Primary Key": ", ".join(snapshot.keys),
            "Version": str(snapshot.version),
            "Statistics": f"{snapshot.size} bytes, {len(snapshot)} rows",
            "Location": f"file:{relation.place.folder}",
        }
    definition = relation.definition
    assert definition is not None
    common = {"Comment": definition.comment, "Table Properties": listed(definition.properties)}
    if isinstance(definition, ViewDefinition):
        return {"Type": "VIEW", **common, "View Text": definition.text}
    return {
        "Type": "MANAGED" if definition.managed else "EXTERNAL",
        "Provider": definition.format,
        "Num Buckets": str(definition.buckets or ""),
        **common,
        "Location": f"file:{definition.location}",
        "Storage Properties": listed(definition.options),
    }


def create_statement(relation: Relation) -> str:
    """SQL that makes the same table or view."""
    definition, name = relation.definition, ".".join(map(quote_name, relation.parts))
    if isinstance(relation, SharedRelation):
        snapshot = relation.place.open()
        fields = map(field_ddl, T.schema_from_json(snapshot.schema))
        elements = filter(None, [*fields, _names("PRIMARY KEY", snapshot.keys)])
        return f"CREATE TABLE {name} {_block(elements)}\nUSING shared\n"
    if relation.temporary or definition is None:
        raise AnalysisException(
            f"{show_name(relation.parts)} is a temporary view, which has no statement.",
            "EXPECT_PERMANENT_VIEW_NOT_TEMP",
        )
    comment = f"COMMENT {quote_text(definition.comment)}" if definition.comment else ""
    properties = _pairs("TBLPROPERTIES", definition.properties)
    if isinstance(definition, ViewDefinition):
        head = f"CREATE VIEW {name} {_block(map(quote_name, definition.schema.names))}"
        clauses = [head, comment, properties, f"AS {definition.text}"]
    else:
        buckets = [
            _names("CLUSTERED BY", definition.bucket_by),
            _names("SORTED BY", definition.sort_by),
            f"INTO {definition.buckets} BUCKETS" if definition.buckets else "",
        ]
        clauses = [
            f"CREATE TABLE {CATALOG}.{name} {_block(map(field_ddl, definition.schema))}",
            f"USING {definition.format}",
            _pairs("OPTIONS", definition.options),
            _names("PARTITIONED BY", definition.partition_by),
            _names("CLUSTER BY", definition.cluster_by),
            *buckets,
            comment,
            "" if definition.managed else f"LOCATION {quote_text(f'file:{definition.location}')}",
            properties,
        ]
    return "".join(f"{clause}\n" for clause in clauses if clause)


def _block(items: Iterable[str]) -> str:
    return "(\n  " + ",\n  ".join(items) + ")"


def _pairs(keyword: str, pairs: dict[str, str]) -> str:
    items = [f"{quote_text(key)} = {quote_text(value)}" for key, value in sorted(pairs.items())]
    return f"{keyword} {_block(items)}" if items else ""


def _names(keyword: str, names: list[str]) -> str:
    return f"{keyword} ({', '.join(map(quote_name, names))})" if names else ""
