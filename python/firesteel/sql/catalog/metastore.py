"""The definitions of databases, tables and views that the sessions of a context share."""

import contextlib
import json
import os
import threading
from typing import Any, NamedTuple

from firesteel.errors import AnalysisException
from firesteel.sql.types import StructType

# No table can have this name, and readers skip it as hidden.
_FOLDER = ".firesteel-catalog"
_DATABASE_FILE = ".database.json"


class DatabaseDefinition(NamedTuple):
    name: str
    location: str
    comment: str = ""
    properties: dict[str, str] = {}


class TableDefinition(NamedTuple):
    """Files under `location`. They belong to the catalog only if the table is `managed`."""

    schema: StructType
    format: str
    location: str = ""
    managed: bool = False
    options: dict[str, str] = {}
    partition_by: list[str] = []
    #: The partition folders that count, relative to `location`; `None` for all that exist.
    partitions: list[str] | None = None
    buckets: int = 0
    bucket_by: list[str] = []
    sort_by: list[str] = []
    cluster_by: list[str] = []
    comment: str | None = None
    properties: dict[str, str] = {}


class ViewDefinition(NamedTuple):
    """A query, which is planned anew whenever something that it reads has changed."""

    schema: StructType
    text: str
    #: Where the query's unqualified names are looked up.
    database: str
    #: The query's own names for the columns of `schema`.
    outputs: list[str]
    comment: str | None = None
    properties: dict[str, str] = {}


class Relation:
    """A table or view under its name. `database` is `None` for a session's temporary view.

    A view made of a DataFrame has no definition, only its frame.
    """

    def __init__(
        self,
        database: str | None,
        name: str,
        definition: TableDefinition | ViewDefinition | None,
        temporary: bool = False,
    ) -> None:
        self.database = database
        self.name = name
        self.definition = definition
        self.temporary = temporary
        self.cached = False
        #: What a temporary view's query was given: its arguments and the temporary views it saw.
        self.captured: Any = None
        #: The frames that sessions have made of it; see `Resolver.frame_of`.
        self.plans: dict[object, Any] = {}

    @property
    def parts(self) -> list[str]:
        return [self.name] if self.database is None else [self.database, self.name]


class Metastore:
    """In memory; if `durable`, each definition is also a JSON file in the warehouse folder."""

    def __init__(self, warehouse: str, durable: bool) -> None:
        self.lock = threading.RLock()
        self.warehouse = warehouse
        self.databases = {"default": DatabaseDefinition("default", warehouse, "default database")}
        self.relations: dict[str, dict[str, Relation]] = {"default": {}}
        self.global_views: dict[str, Relation] = {}
        #: Grows whenever a name may have come to mean other rows.
        self.version = 0
        self._folder = os.path.join(warehouse, _FOLDER) if durable else None
        if self._folder is not None and os.path.isdir(self._folder):
            self._load(self._folder)

    def database(self, name: str) -> DatabaseDefinition:
        if name.lower() not in self.databases:
            raise AnalysisException(
                f"There is no database `{name}`. There are: {', '.join(sorted(self.databases))}.",
                "SCHEMA_NOT_FOUND",
            )
        return self.databases[name.lower()]

    def put_database(self, database: DatabaseDefinition) -> None:
        self._save(database.name, _DATABASE_FILE, database._asdict())
        self.databases[database.name] = database
        self.relations.setdefault(database.name, {})

    def remove_database(self, name: str) -> None:
        self._save(name, _DATABASE_FILE, None)
        del self.databases[name], self.relations[name]

    def put(self, relation: Relation) -> None:
        """Records a permanent table or view, or a change to its definition."""
        definition = relation.definition
        assert relation.database is not None and definition is not None
        record = definition._asdict() | {"schema": definition.schema.jsonValue()}
        self._save(relation.database, f"{relation.name}.json", record)
        self.relations[relation.database][relation.name] = relation
        self.version += 1

    def remove(self, relation: Relation) -> None:
        assert relation.database is not None
        self._save(relation.database, f"{relation.name}.json", None)
        del self.relations[relation.database][relation.name]
        self.version += 1

    def _save(self, database: str, file_name: str, record: dict[str, Any] | None) -> None:
        if self._folder is None:
            return
        path = os.path.join(self._folder, database, file_name)
        if record is None:
            with contextlib.suppress(FileNotFoundError):
                os.remove(path)
            return
        os.makedirs(os.path.dirname(path), exist_ok=True)
        draft = f"{path}.{os.getpid()}"
        with open(draft, "w", encoding="utf-8") as file:
            json.dump(record, file, indent=1)
        os.replace(draft, path)

    def _load(self, root: str) -> None:
        for folder, _, names in os.walk(root):
            database = os.path.basename(folder)
            for name in (name for name in names if name.endswith(".json")):
                path = os.path.join(folder, name)
                try:
                    with open(path, encoding="utf-8") as file:
                        self._restore(database, name, json.load(file))
                except (ValueError, TypeError, KeyError) as error:
                    raise AnalysisException(
                        f"The catalog's file {path} can't be read ({error}). Repair or remove it."
                    ) from error

    def _restore(self, database: str, file_name: str, record: dict[str, Any]) -> None:
        relations = self.relations.setdefault(database, {})
        if file_name == _DATABASE_FILE:
            self.databases[database] = DatabaseDefinition(**record)
            return
        record["schema"] = StructType.fromJson(record["schema"])
        definition = ViewDefinition(**record) if "text" in record else TableDefinition(**record)
        name = file_name.removesuffix(".json")
        relations[name] = Relation(database, name, definition)
