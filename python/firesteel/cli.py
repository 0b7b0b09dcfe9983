"""The `firesteel` command: `submit` runs a script, `shell` a prompt, and `tables` the store."""

from __future__ import annotations

import os
import sys

import firesteel

TYPE_CHECKING = False  # the first process only restarts itself, so it imports next to nothing
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Sequence

# Options of spark-submit that stand for one setting each.
_SETTINGS = {
    "--master": ("spark.master", "local, local[N], local[*] (default), local[N,ATTEMPTS] or ray"),
    "--name": ("spark.app.name", "the application's name"),
    "--py-files": ("spark.submit.pyFiles", ".py or .zip files to import from, with commas between"),
    "--files": ("spark.files", "files for SparkFiles.get, with commas between"),
    "--archives": ("spark.archives", "archives to unpack for SparkFiles.get, with commas between"),
    "--driver-memory": ("spark.driver.memory", "sets spark.driver.memory"),
    "--executor-memory": ("spark.executor.memory", "sets spark.executor.memory"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command, and gives its exit status."""
    words = sys.argv[1:] if arguments is None else list(arguments)
    if words[:1] == ["tables"]:
        from firesteel.tables import terminal

        return terminal.main(words[1:])
    if arguments is None:
        _restart_with_fixed_hashes()
    parser = _parser()
    options = parser.parse_args(arguments)
    from firesteel.conf import system_properties

    system_properties.update(_settings(parser, options))
    firesteel.as_pyspark()
    if options.command == "shell":
        return _shell()
    script, *script_arguments = options.script
    if not os.path.isfile(script):
        parser.error(f"there is no file {script}")
    system_properties.setdefault("spark.app.name", os.path.basename(script))
    return _submit(script, script_arguments)


def _restart_with_fixed_hashes() -> None:
    """Fixes the driver's hash seed as spark-submit does, so that sets keep Spark's order."""
    if "PYTHONHASHSEED" not in os.environ:
        environment = {**os.environ, "PYTHONHASHSEED": "0"}
        command = [sys.executable, *sys.orig_argv[1:]]
        if sys.platform == "win32":  # there `execve` would give the prompt back at once
            import signal
            import subprocess

            signal.signal(signal.SIGINT, signal.SIG_IGN)
            sys.exit(subprocess.call(command, env=environment))
        os.execve(sys.executable, command, environment)


def _parser() -> ArgumentParser:
    import argparse

    parser = argparse.ArgumentParser(prog="firesteel", description="Runs PySpark with no JVM.")
    parser.add_argument("--version", action="version", version=f"firesteel {firesteel.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    submit = commands.add_parser("submit", help="run a PySpark script", allow_abbrev=False)
    shell = commands.add_parser("shell", help="open a prompt with spark and sc", allow_abbrev=False)
    commands.add_parser("tables", help="list, query and drop shared tables")
    for command in (submit, shell):
        for flag, (key, text) in _SETTINGS.items():
            command.add_argument(flag, dest=key, metavar=flag[2:].upper(), help=text)
        command.add_argument(
            "--conf", "-c", action="append", default=[], metavar="KEY=VALUE", help="any setting"
        )
    submit.add_argument("script", nargs=argparse.PARSER, metavar="script [arguments]")
    return parser


def _settings(parser: ArgumentParser, options: Namespace) -> dict[str, str]:
    settings = {"SPARK_SUBMIT": "true"}
    for pair in options.conf:
        key, equals, value = pair.partition("=")
        if not (key and equals):
            parser.error(f"--conf takes KEY=VALUE, not {pair!r}")
        settings[key] = value
    for key, _ in _SETTINGS.values():
        if (value := getattr(options, key)) is not None:
            settings[key] = value
    # The script may import these before it makes a context.
    for path in filter(None, settings.get("spark.submit.pyFiles", "").split(",")):
        if not os.path.exists(path):
            parser.error(f"--py-files names {path}, which does not exist")
        path = os.path.abspath(path)
        sys.path.insert(1, os.path.dirname(path) if path.endswith(".py") else path)
    return settings


def _fresh_main() -> dict[str, object]:
    """The globals of a new `__main__`, whose functions therefore travel to workers by value."""
    module = sys.modules["__main__"] = type(sys)("__main__")
    return vars(module)


def _put_first_on_path(folder: str) -> None:
    sys.path[: 0 if sys.flags.safe_path else 1] = [folder]


def _submit(script: str, arguments: Sequence[str]) -> int:
    path = os.path.abspath(script)
    sys.argv = [path, *arguments]
    _put_first_on_path(os.path.dirname(os.path.realpath(path)))
    names = _fresh_main()
    names["__file__"] = path
    try:
        with open(path, "rb") as file:
            source = file.read()
        exec(compile(source, path, "exec", dont_inherit=True), names)
    except Exception as error:
        trace = error.__traceback__ and error.__traceback__.tb_next  # starts at the script
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        return 1
    return 0


def _shell() -> int:
    import code
    import contextlib

    from firesteel.conf import system_properties
    from firesteel.errors import PySparkException
    from firesteel.sql import SparkSession

    system_properties.setdefault("spark.app.name", "PySparkShell")
    _put_first_on_path("")
    try:
        spark = SparkSession.builder.getOrCreate()
    except (PySparkException, ValueError, OSError) as error:
        print(f"firesteel: {error}", file=sys.stderr)
        return 1
    names = _fresh_main()
    names.update(spark=spark, sc=spark.sparkContext, sql=spark.sql, SparkSession=SparkSession)
    if sys.stdin.isatty():
        with contextlib.suppress(ImportError):
            import readline
            import rlcompleter

            readline.set_completer(rlcompleter.Completer(names).complete)
            readline.parse_and_bind("tab: complete")
    banner = (
        f"firesteel {firesteel.__version__} on {spark.sparkContext.master}. "
        "The session is `spark` and the context is `sc`."
    )
    code.InteractiveConsole(names).interact(banner, exitmsg="")
    return 0
