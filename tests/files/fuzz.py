"""Seeded fuzzing of the parsers and SQL functions. Any answer or ordinary error will do; an
internal error, a crash or a hang is a fault.

For a longer run: python -m tests.files.fuzz --cases 100000 --seed 7 [FUZZER ...]
"""

import argparse
import faulthandler
import os
import random
import re
import sys
import tempfile
from pathlib import Path

from firesteel import _core
from firesteel.errors import PySparkException
from firesteel.sql import SparkSession
from firesteel.sql import functions as F

from . import fuzz_seeds as seeds

HANG_SECONDS = 120


def mutated(draw, text, pieces):
    """`text` with a few spans cut, repeated or replaced."""
    tokens = re.findall(r"\w+|\W", text) if draw.random() < 0.7 else list(text)
    for _ in range(draw.choice([0, 1, 1, 1, 2, 4])):
        start = draw.randint(0, len(tokens))
        span = slice(start, start + draw.choice([0, 1, 1, 2, 8]))
        tokens[span] = draw.choice([[], tokens[span] * 2, *[[draw.choice(pieces)]] * 3])
    return "".join(tokens)


def changed(draw, texts):
    return mutated(
        draw, draw.choice(texts), seeds.ODD_TEXT + re.findall(r"\w+|\W", " ".join(texts))
    )


def sql(draw):
    return run_sql, changed(draw, seeds.QUERIES)


def types(draw):
    return run_sql, f"SELECT CAST(NULL AS {changed(draw, seeds.TYPES)})"


def schemas(draw):
    schema = f"a {changed(draw, seeds.TYPES)}, b {draw.choice(seeds.TYPES)}"
    return run_call, draw.choice(["from_json", "from_csv"]), changed(draw, seeds.JSON), schema


def files(source, texts, choices):
    def fuzzer(draw):
        names = draw.sample(sorted(choices), draw.randint(0, 3))
        options = {name: draw.choice(choices[name]) for name in names}
        content = changed(draw, texts).encode(draw.choice(["utf-8"] * 9 + ["utf-16"]))
        content = content[: draw.choice([None] * 4 + [draw.randint(0, len(content))])]
        schema = draw.choice([None, f"a {draw.choice(seeds.TYPES)}, b {draw.choice(seeds.TYPES)}"])
        return run_read, source, content, schema, options

    return fuzzer


def date_patterns(draw):
    pattern, text = draw.choice(seeds.DATE_PATTERNS)
    pattern = mutated(draw, pattern, seeds.ODD_TEXT + list("GyYDMLdQqEFahKkHmsSVzOXxZ'[]"))
    name = draw.choice(["to_timestamp", "to_date", "date_format", "unix_timestamp"])
    text = draw.choice(seeds.MOMENTS) if name == "date_format" else changed(draw, [text])
    return run_call, name, text, pattern


def number_formats(draw):
    name, value, pattern = draw.choice(seeds.NUMBER_FORMATS)
    value = changed(draw, [value]) if isinstance(value, str) else draw.choice(seeds.NUMBERS)
    pattern = mutated(draw, pattern, seeds.ODD_TEXT + list("09.,$SDG#%E-+("))
    return (
        (run_call, name, pattern, value) if name == "printf" else (run_call, name, value, pattern)
    )


def regular_expressions(draw):
    name = draw.choice(["rlike", "regexp_replace", "regexp_extract_all", "split", "like"])
    more = [changed(draw, ["$1\\$ ${n}"])] if name == "regexp_replace" else []
    return run_call, name, changed(draw, ["aab é1 b.c"]), changed(draw, seeds.PATTERNS), *more


def casts(draw):
    text, kind = draw.choice(seeds.CASTS)
    text = changed(draw, [text]).replace("\\", "\\\\").replace("'", "\\'")
    value = draw.choice([f"CAST('{text}' AS {kind})"] * 2 + [draw.choice(seeds.VALUES)])
    cast = draw.choice(["CAST", "TRY_CAST"])
    return run_sql, f"SELECT CAST({cast}({value} AS {draw.choice(seeds.TYPES)}) AS STRING)"


def functions(draw):
    name = draw.choice(seeds.OPERATORS + sorted(_core.function_names()))
    count = 2 if name in seeds.OPERATORS else draw.choice([0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 6])
    args = draw.choices(draw.choice([seeds.VALUES, seeds.PLAIN_VALUES]), k=count)
    if name in seeds.SIZED:
        args = [arg if len(arg) < 10 else "3" for arg in args]
    call = f" {name} ".join(args) if name in seeds.OPERATORS else f"{name}({', '.join(args)})"
    window = draw.choice([""] * 9 + [" OVER (ORDER BY id)"])
    return run_sql, f"SELECT {call}{window} FROM range(2)"


def finish(df):
    """Computes the rows and their text, but no Python values: a year of 10,000 has none."""
    df._frame.texts().collect()


def run_sql(spark, query):
    finish(spark.sql(query))


def run_call(spark, name, *args):
    finish(spark.range(1).select(F.call_function(name, *map(F.lit, args))))


def run_read(spark, source, content, schema, options):
    Path("data").write_bytes(content)
    finish(spark.read.load("data", source, schema, **options))


FUZZERS = {
    "csv": files("csv", seeds.CSV, seeds.CSV_OPTIONS),
    "json": files("json", seeds.JSON, seeds.JSON_OPTIONS),
} | {
    fuzzer.__name__: fuzzer
    for fuzzer in (
        *(sql, types, schemas, date_patterns),
        *(number_formats, regular_expressions, casts, functions),
    )
}


def is_fault(error):
    ordinary = isinstance(error, PySparkException | NotImplementedError)
    return not ordinary or "INTERNAL_ERROR" in str(error)


def fuzz(spark, name, cases, seed, log):
    """Prints each kind of fault. Gives how many there were, and how many cases had an answer."""
    faults, answers = set(), 0
    for number in range(cases):
        draw = random.Random(f"{name} {seed} {number}")
        run, *args = FUZZERS[name](draw)
        ansi = draw.random() < 0.5
        spark.conf.set("spark.sql.ansi.enabled", ansi)
        log.write_text(case := f"{name} ansi={ansi} {args!a}")
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            run(spark, *args)
            answers += 1
        except Exception as error:
            kind = re.sub(r"(?s)[(\d].*", "", str(error))
            if is_fault(error) and kind not in faults:
                faults.add(kind)
                print(f"{case}\n    {error!a:.300}", flush=True)
    faulthandler.cancel_dump_traceback_later()
    return len(faults), answers


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fuzzers", nargs="*", default=FUZZERS)
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--log", default=os.devnull, help="holds the last case after a crash")
    args = parser.parse_args()
    log, failed = Path(args.log).absolute(), False
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        builder = SparkSession.builder.master("local[1]")
        spark = builder.config("spark.sql.session.timeZone", "America/Los_Angeles").getOrCreate()
        for name in args.fuzzers:
            faults, answers = fuzz(spark, name, args.cases, args.seed, log)
            print(f"{name}: {args.cases} cases, {answers} answers, {faults} faults", flush=True)
            failed |= faults > 0 or answers == 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
