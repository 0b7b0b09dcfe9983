"""One session's view of the catalog: from names to frames, and the temporary views."""

import os
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from firesteel import _core
from firesteel._core import Expr, Frame
from firesteel._paths import data_path
from firesteel._store import DATABASE as SHARED
from firesteel._store import Place
from firesteel.errors import AnalysisException
from firesteel.sql import types as T
from firesteel.sql.catalog.metastore import Metastore, Relation, TableDefinition, ViewDefinition
from firesteel.sql.catalog.names import CATALOG, FORMATS, show_name
from firesteel.sql.catalog.shared.relations import SharedRelation, SharedTables
from firesteel.sql.conf import RuntimeConfig
from firesteel.sql.quoting import quote_name

MAX_VIEW_DEPTH = 100


class Query(NamedTuple):
    """SQL text with the values of its parameters and the frames of its `{fields}`."""

    text: str
    named: dict[str, Expr] = {}
    positional: Sequence[Expr] = ()
    frames: dict[str, Frame] = {}


class Plan:
    """A relation's frame, which holds for as long as each of its `inputs` gives the same frame."""

    def __init__(self, name: str, rows: Frame, inputs: Sequence["Input"] = ()) -> None:
        self.rows = rows
        self.frame = rows.alias(name)
        self.inputs = inputs
        self.checked_at = -1
        #: Other processes change shared tables, so such a plan is checked at each use.
        self.reads_shared = False

    @property
    def is_cached(self) -> bool:
        return self.rows.is_cached or self.frame.is_cached

    def uncache(self) -> None:
        self.rows.uncache()
        self.frame.uncache()


class Input(NamedTuple):
    """A relation that a query read."""

    parts: list[str]
    relation: Relation
    frame: Frame


class Captured(NamedTuple):
    """What a temporary view keeps beside its text."""

    query: Query
    temporary_names: frozenset[str]


def column(name: str) -> Expr:
    """The column of exactly this name, dots and all."""
    return Expr.column(quote_name(name, always=True))


def stored_type(kind: T.DataType) -> T.DataType:
    """The type of a table's column as files hold it and queries see it."""
    if isinstance(kind, (T.CharType, T.VarcharType)):
        return T.StringType()
    if isinstance(kind, T.ArrayType):
        return T.ArrayType(stored_type(kind.elementType))
    if isinstance(kind, T.MapType):
        return T.MapType(stored_type(kind.keyType), stored_type(kind.valueType))
    if isinstance(kind, T.StructType):
        return T.StructType(
            [T.StructField(f.name, stored_type(f.dataType), True, f.metadata) for f in kind]
        )
    return kind


class Resolver:
    """Looks a name up among the temporary views, then in the current database."""

    def __init__(self, core: _core.Session, conf: RuntimeConfig, metastore: Metastore) -> None:
        self.core = core
        self.conf = conf
        self.metastore = metastore
        self.views: dict[str, Relation] = {}
        self.shared = SharedTables(core)
        self.global_database: str = conf.get("spark.sql.globalTempDatabase").lower()
        self.use("default")
        # The collector cannot see a cycle that passes through the core.
        weak = weakref.proxy(self)
        core.find_tables_with(lambda parts: weak.frame(parts))

    def use(self, database: str) -> None:
        is_shared = database == SHARED
        self.current_database = SHARED if is_shared else self.metastore.database(database).name
        self.core.set("spark.firesteel.currentDatabase", self.current_database)

    def database_name(self, parts: Sequence[str]) -> str:
        """The database that a name, perhaps with the catalog's before it, stands for."""
        if len(parts) == 2 and parts[0].lower() == CATALOG:
            parts = parts[1:]
        if len(parts) != 1:
            raise AnalysisException(
                f"{show_name(parts)} is not a database of {CATALOG}, the only catalog.",
                "REQUIRES_SINGLE_PART_NAMESPACE",
            )
        return parts[0].lower()

    def qualify(self, parts: Sequence[str], database: str | None = None) -> tuple[str, str]:
        """The database and the name of a permanent relation."""
        if len(parts) > 1:
            database = self.database_name(parts[:-1])
        return database or self.current_database, parts[-1].lower()

    def permanent(self, parts: Sequence[str], database: str | None = None) -> Relation | None:
        database, name = self.qualify(parts, database)
        relation = self.metastore.relations.get(database, {}).get(name)
        return self.shared.find(name) if relation is None and database == SHARED else relation

    def shared_place(self, parts: Sequence[str]) -> Place | None:
        """The place in the store that a table of this name has or would have, if any.

        A program may have a database `shared` of its own. Its new tables then go there.
        """
        qualifiers = [part.lower() for part in parts[:-1]] or [self.current_database]
        if qualifiers not in ([SHARED], [CATALOG, SHARED]):
            return None
        if SHARED in self.metastore.databases:
            if not isinstance(self.permanent(parts), SharedRelation):
                return None
        return self.shared.store.place(parts[-1])

    def find(self, parts: Sequence[str]) -> Relation | None:
        if len(parts) == 1 and parts[0].lower() in self.views:
            return self.views[parts[0].lower()]
        return self._common(parts, None)

    def _common(self, parts: Sequence[str], database: str | None) -> Relation | None:
        if len(parts) == 2 and parts[0].lower() == self.global_database:
            return self.metastore.global_views.get(parts[1].lower())
        if len(parts) > 3 or (len(parts) == 3 and parts[0].lower() != CATALOG):
            return None
        return self.permanent(parts, database)

    def get(self, parts: Sequence[str]) -> Relation:
        relation = self.find(parts)
        if relation is None:
            raise self.not_found(parts)
        return relation

    def not_found(self, parts: Sequence[str]) -> AnalysisException:
        import difflib

        if (place := self.shared_place(parts)) is not None:
            return place.not_found()
        known = [*self.views, *self.metastore.relations.get(self.current_database, ())]
        known += [f"{self.global_database}.{name}" for name in self.metastore.global_views]
        near = [name for name in known if name.endswith("." + parts[-1].lower())]
        near += difflib.get_close_matches(parts[-1].lower(), known, 1)
        hint = f"Did you mean {near[0]}?" if near else "SHOW TABLES lists them."
        return AnalysisException(
            f"There is no table or view {show_name(parts)}. {hint}",
            "TABLE_OR_VIEW_NOT_FOUND",
            {"relationName": show_name(parts)},
        )

    def listed(self, database: str | None) -> list[Relation]:
        """A database's relations by name, then the temporary views."""
        if database == self.global_database:
            common = self.metastore.global_views
        elif (database or self.current_database) == SHARED:
            common = self.shared.relations() | self.metastore.relations.get(SHARED, {})
        else:
            name = self.metastore.database(database or self.current_database).name
            common = self.metastore.relations[name]
        return [group[name] for group in (common, self.views) for name in sorted(group)]

    def frame(self, parts: Sequence[str]) -> Frame:
        """The rows of a table, a view, or files named as in parquet.`/some/path`."""
        relation = self.find(parts)
        return self._files(parts) if relation is None else self.frame_of(relation)

    def _files(self, parts: Sequence[str]) -> Frame:
        if len(parts) != 2 or parts[0].lower() not in FORMATS:
            raise self.not_found(parts)
        return self.core.read(parts[0].lower(), [data_path(parts[1])], None, {})

    def plan_query(self, query: Query, inputs: list[Input] | None = None) -> Frame:
        """A query's frame. The relations that it reads are added to `inputs`."""
        return self._plan_query(query, self.find, [] if inputs is None else inputs, 0)

    def _plan_query(
        self,
        query: Query,
        find: Callable[[Sequence[str]], Relation | None],
        inputs: list[Input],
        depth: int,
    ) -> Frame:
        def table(parts: list[str]) -> Frame:
            if (given := query.frames.get(".".join(parts))) is not None:
                return given
            relation = find(parts)
            if relation is None:
                return self._files(parts)
            inputs.append(Input(parts, relation, self.frame_of(relation, depth)))
            return inputs[-1].frame

        with self.shared.one_version_each():
            return self.core.sql(query.text, query.named, query.positional, table)

    def constant(self, value: Expr) -> Any:
        """The stored value of an expression that reads no columns."""
        return self.core.range(0, 1, 1, 1).select([value]).collect().column(0)[0]

    def frame_of(self, relation: Relation, depth: int = 0) -> Frame:
        if isinstance(relation, SharedRelation):
            return self.shared.frame_of(relation)
        return self.plan(relation, depth).frame

    def plan(self, relation: Relation, depth: int = 0) -> Plan:
        """The relation's frame. It is kept, so that every query shares its cache."""
        if isinstance(relation, SharedRelation):
            return Plan(relation.name, self.shared.frame_of(relation))
        if relation.definition is None:
            return relation.plans[None]
        if depth > MAX_VIEW_DEPTH:
            raise AnalysisException(
                f"Views are nested more than {MAX_VIEW_DEPTH} deep at {show_name(relation.parts)}.",
                "VIEW_EXCEED_MAX_NESTED_DEPTH",
            )
        # A frame follows the settings of the session that made it, so each session has its own.
        key, version = weakref.ref(self), self.metastore.version
        plan = relation.plans.get(key)
        in_doubt = plan is not None and (plan.checked_at != version or plan.reads_shared)
        if plan is None or (in_doubt and self._is_stale(relation, plan, depth)):
            if plan is not None:
                relation.cached = plan.is_cached
                plan.uncache()
            plan = relation.plans[key] = self._new_plan(relation, depth)
            if relation.cached:
                plan.rows.cache()
        plan.checked_at = version
        return plan

    def _finder(self, view: Relation) -> Callable[[Sequence[str]], Relation | None]:
        """Looks names up as they were when the view was made."""
        assert isinstance(view.definition, ViewDefinition)
        database = view.definition.database
        temporary = view.captured.temporary_names if view.captured else ()

        def find(parts: Sequence[str]) -> Relation | None:
            if len(parts) == 1 and parts[0].lower() in temporary:
                return self.views.get(parts[0].lower())
            return self._common(parts, database)

        return find

    def _is_stale(self, relation: Relation, plan: Plan, depth: int) -> bool:
        for parts, _, frame in plan.inputs:
            found = self._finder(relation)(parts)
            if found is None or self.frame_of(found, depth + 1) is not frame:
                return True
        return False

    def _new_plan(self, relation: Relation, depth: int) -> Plan:
        definition = relation.definition
        if isinstance(definition, TableDefinition):
            return Plan(relation.name, self._read(definition))
        assert definition is not None
        inputs: list[Input] = []
        query = relation.captured.query if relation.captured else Query(definition.text)
        rows = self._plan_query(query, self._finder(relation), inputs, depth + 1)
        if rows.names != definition.outputs:  # a star has come to mean other columns
            rows = rows.select([column(name) for name in definition.outputs])
        if rows.names != definition.schema.names:
            rows = rows.rename(definition.schema.names)
        plan = Plan(relation.name, rows, inputs)
        sources = (source for read in inputs for source in self.sources(read.relation))
        plan.reads_shared = any(isinstance(source, SharedRelation) for source in sources)
        return plan

    def _read(self, table: TableDefinition) -> Frame:
        schema = stored_type(table.schema)
        assert isinstance(schema, T.StructType)
        # The core then lists the files at each action, and a missing folder gives no rows.
        paths, options = [table.location], table.options | {"firesteel.table": "true"}
        if table.partitions is not None:
            paths = [os.path.join(table.location, folder) for folder in table.partitions]
            options = options | {"basePath": table.location}
        rows = self.core.read(table.format, paths, schema.json(), options)
        if rows.names == schema.names:
            return rows
        return rows.select([column(name).alias([name]) for name in schema.names])

    def forget(self, relation: Relation) -> None:
        """Makes the next query look at the relation's files afresh. What was cached is again."""
        if relation.definition is not None:
            if relation.plans:
                relation.cached = any(plan.is_cached for plan in relation.plans.values())
            for plan in relation.plans.values():
                plan.uncache()
            relation.plans.clear()
        self.metastore.version += 1

    def refresh(self, relation: Relation) -> None:
        """As `forget`, and also for all that the relation reads."""
        for source in self.sources(relation):
            if isinstance(source.definition, TableDefinition):
                self.core.clear_caches(source.definition.location)
            elif source.definition is None and (plan := self.plan(source)).is_cached:
                plan.uncache()
                plan.rows.cache()
        for source in self.sources(relation):
            self.forget(source)

    def sources(self, relation: Relation) -> list[Relation]:
        """The relation and those that it reads, directly or not, as last planned."""
        found = [relation]
        for known in found:
            inputs = [read.relation for plan in known.plans.values() for read in plan.inputs]
            found += [source for source in dict.fromkeys(inputs) if source not in found]
        return found

    def everything(self) -> list[Relation]:
        groups = (self.views, self.metastore.global_views, *self.metastore.relations.values())
        return [relation for group in groups for relation in group.values()]

    def files_changed(self, path: str) -> None:
        """Forgets the tables that lie above or below `path`."""
        if not os.path.isabs(path):  # no table lies on an object store
            return
        for relation in self.everything():
            if isinstance(relation.definition, TableDefinition):
                location = relation.definition.location
                if os.path.commonpath([location, path]) in (location, path):
                    self.forget(relation)

    def set_cached(self, relation: Relation, cached: bool) -> None:
        if isinstance(relation, SharedRelation):  # it is mapped into memory as it is
            return
        relation.cached = cached
        if cached:
            if not (plan := self.plan(relation)).is_cached:
                plan.rows.cache()
        else:
            for plan in relation.plans.values():
                plan.uncache()
