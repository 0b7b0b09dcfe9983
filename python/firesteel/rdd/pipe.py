"""Runs a partition through another program."""

import contextlib
import shlex
import subprocess
import threading
from collections.abc import Iterable, Iterator
from typing import IO, Any

from firesteel.errors import PySparkRuntimeError


def pipe(command: str, env: dict[str, str], check: bool, rows: Iterable[Any]) -> Iterator[str]:
    failures: list[BaseException] = []

    def feed(file: IO[bytes]) -> None:
        try:
            with contextlib.suppress(BrokenPipeError), file:  # the program may stop reading
                for row in rows:
                    file.write(str(row).rstrip("\n").encode() + b"\n")
        except BaseException as error:
            failures.append(error)

    program = subprocess.Popen(
        shlex.split(command), env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    assert program.stdout is not None
    feeder = threading.Thread(target=feed, args=[program.stdin], daemon=True)
    feeder.start()
    try:
        for line in program.stdout:
            yield line.removesuffix(b"\n").decode()
        program.wait()
    finally:
        program.kill()
        program.wait()
        program.stdout.close()
        feeder.join()
    if failures:
        raise failures[0]
    if check and program.returncode:
        raise PySparkRuntimeError(
            f"The command {command!r} ended with status {program.returncode}.",
            errorClass="PIPE_FUNCTION_EXITED",
        )
