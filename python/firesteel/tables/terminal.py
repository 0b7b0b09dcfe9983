"""`firesteel tables`: the functions of `firesteel.tables`, from a terminal."""

import argparse
import csv
import os
import sys
from collections.abc import Sequence

from firesteel import tables
from firesteel._core import Expr, Frame
from firesteel._missing import require
from firesteel._store import SETTING, VARIABLE, Store
from firesteel.errors import PySparkException
from firesteel.sql import DataFrame
from firesteel.sql.catalog.resolver import column
from firesteel.sql.conversion import literal
from firesteel.sql.dataframe.text import Preview, as_grid, preview
from firesteel.sql.expressions import apply, balanced
from firesteel.tables.engine import TablesSession
from firesteel.tables.keys import check_count

_FORMATS = ("table", "csv", "json", "arrow")


def main(arguments: Sequence[str]) -> int:
    """Runs the command, and gives its exit status."""
    parser = _parser()
    defaults = argparse.Namespace(dir=None, conf=[], run=_list)
    options = parser.parse_args(arguments, defaults)
    for pair in options.conf:
        key, _, options.dir = pair.partition("=")
        if key != SETTING:
            parser.error(f"--conf takes only {SETTING}=FOLDER, not {pair!r}")
    try:
        status = options.run(options)
        sys.stdout.flush()
        return status or 0
    except BrokenPipeError:  # a reader such as `head` has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (PySparkException, OSError) as error:
        print(f"firesteel: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    # These may stand before the action or after it, so neither parser may give them a default.
    store = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    store.add_argument("--dir", help=f"the store; by default ${VARIABLE}, or your own in memory")
    store.add_argument("--conf", action="append", metavar=f"{SETTING}=DIR", help="as --dir")
    parser = argparse.ArgumentParser(
        prog="firesteel tables", description="Reads and changes shared tables.", parents=[store]
    )
    actions = parser.add_subparsers(metavar="ACTION")
    made = {}
    for name, run, text in (
        ("list", _list, "list the tables (the default)"),
        ("schema", _schema, "show a table's columns and key"),
        ("get", _get, "show the row with a key; the status is 1 if there is none"),
        ("sql", _sql, "run a query or a command"),
        ("arrow", _arrow, "write a table to standard output as an Arrow IPC stream"),
        ("drop", _drop, "drop a table"),
    ):
        action = made[name] = actions.add_parser(name, help=text, description=text, parents=[store])
        action.set_defaults(run=run)
        if name != "list":
            action.add_argument("query" if name == "sql" else "table")
        if name in ("get", "sql"):
            action.add_argument("--format", choices=_FORMATS, default="table")
    made["get"].add_argument("key", nargs="+", help="a value for each column of the key")
    made["drop"].add_argument("--if-exists", action="store_true")
    return parser


def _print_grid(shown: Preview) -> None:
    print(as_grid(shown, to_right=False).rstrip("\n"))


def _list(options: argparse.Namespace) -> int:
    store, rows, status = Store(options.dir), [], 0
    for name in store.names():
        try:
            table = store.place(name).find()
        except (PySparkException, OSError) as error:  # it must not hide the others
            print(f"firesteel: {error}", file=sys.stderr)
            rows.append([name, "?", "?", "?", "?"])
            status = 1
            continue
        if table is not None:
            counts = (len(table), table.size, table.version)
            rows.append([name, ", ".join(table.keys), *(f"{count:,}" for count in counts)])
    if rows:
        _print_grid(Preview(["table", "key", "rows", "bytes", "version"], rows, False))
    else:
        print(f"There are no tables in {store.path}.", file=sys.stderr)
    return status


def _schema(options: argparse.Namespace) -> None:
    table = tables.open(options.table, dir=options.dir)
    places = {name: str(number) for number, name in enumerate(table.keys, 1)}
    rows = [[f.name, f.dataType.simpleString(), places.get(f.name, "")] for f in table.schema]
    _print_grid(Preview(["column", "type", "key"], rows, False))


def _get(options: argparse.Namespace) -> int:
    store = Store(options.dir)
    table = tables.SharedTable(store.place(options.table))
    check_count(table._place, table.keys, len(options.key))
    tests = [
        apply("=", column(name), literal(text).cast(table.schema[name].dataType.json()))
        for name, text in zip(table.keys, options.key, strict=True)
    ]
    session = TablesSession(store)
    row = session._core.shared(table._snapshot).filter(balanced("and", tests))
    if row.count() == 0:
        key = ", ".join(options.key)
        print(f"firesteel: {table._place} has no row with the key ({key}).", file=sys.stderr)
        return 1
    _print(DataFrame(row, session), options.format)
    return 0


def _sql(options: argparse.Namespace) -> None:
    result = tables.sql(options.query, dir=options.dir)
    if result.columns:
        _print(result, options.format)


def _arrow(options: argparse.Namespace) -> None:
    _write_arrow(tables.open(options.table, dir=options.dir))


def _drop(options: argparse.Namespace) -> None:
    tables.drop(options.table, if_exists=options.if_exists, dir=options.dir)


def _print(result: DataFrame, format: str) -> None:
    frame = result._frame
    if format == "arrow":
        _write_arrow(result)
    elif format == "json":
        keep_nulls = apply("map", "ignoreNullFields", "false")
        text = apply("to_json", apply("struct", Expr.column("*")), keep_nulls)
        sys.stdout.writelines(f"{line}\n" for line in frame.select([text]).collect().column(0))
    elif format == "csv":
        _write_csv(frame)
    else:
        _print_grid(preview(frame, sys.maxsize, truncate=0))


def _write_csv(frame: Frame) -> None:
    table = frame.select([value.cast('"string"') for value in frame.columns()]).collect()
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(frame.names)
    writer.writerows(zip(*map(table.column, range(len(frame.names))), strict=True))


def _write_arrow(rows: object) -> None:
    if sys.stdout.isatty():
        raise OSError("An Arrow stream is binary. Send it to a file or a pipe.")
    arrow = require("pyarrow", "Writing an Arrow stream")
    batches = arrow.RecordBatchReader.from_stream(rows)
    with arrow.ipc.new_stream(sys.stdout.buffer, batches.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
