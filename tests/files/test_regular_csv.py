"""Regular text is read a column at a time, and must give what the full rules give."""

import random

import pytest

CELLS = {
    "int": ["0", "7", "-12", "007", "2147483647", "-2147483648", "12345678", "123456789", "+5"],
    "long": ["1", "-2147483649", "9007199254740993", "1234567890123456", "-9223372036854775808"],
    "double": [
        *("0.1", "-0.0", "5.", ".5", "12345.67", "1234567.8", "123456789.12345", "1e5", "NaN"),
        *("-999", "0.000000000000001", "99999999.9999999", "123456789012345.678", " 2.5", "3"),
    ],
    "date": ["2024-02-29", "0001-01-01", "9999-12-31", "1969-12-31"],
    "timestamp": [
        *("2024-03-10 02:30:00", "2024-11-03T01:30:59", "1969-12-31 23:59:59.999999"),
        *("2024-01-01 00:00:00.5", "2024-01-01 10:00:00Z", "2024-1-1 1:2:3", "2024-06-01"),
    ],
    "boolean": ["true", "FALSE"],
    "string": ["a", "é😀", "x" * 16, "y" * 17, "NA", " b ", "1;2", "z" * 70],
}
NEAR_MISSES = ["-", ".", "1.2.3", "1-2", "2023-02-29", "2024-01-01 24:00:00", "12:", "2024-01-0x"]
IRREGULAR = ['5" disk', '"a""b"', '"a,b"', '"c"d', '"e\nf"']


def random_file(rng):
    kinds = rng.choices(list(CELLS), k=rng.randint(2, 6))
    quoting, end = rng.choice([0, 0, 0.3, 1]), rng.choice(["\n", "\r\n"])
    strays = rng.choice([[], [], NEAR_MISSES, IRREGULAR])

    def cell(kind):
        if strays and rng.random() < 0.01:
            return rng.choice(strays)
        text = "" if rng.random() < 0.1 else rng.choice(CELLS[kind])
        return f'"{text}"' if rng.random() < quoting else text

    header = ",".join(f"c{at}" for at in range(len(kinds)))
    rows = [",".join(map(cell, kinds)) for _ in range(rng.randint(1, 60))]
    return end.join([header, *rows]) + rng.choice([end, ""]), kinds


@pytest.mark.parametrize("seed", range(8))
def test_both_ways_of_reading_agree(spark, tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "data.csv"
    for _ in range(40):
        text, kinds = random_file(rng)
        path.write_bytes(text.encode())
        options = rng.choice([{}, {}, {"nullValue": "NA"}, {"nullValue": "-999"}])
        options |= {"header": True, "mode": "PERMISSIVE", "timeZone": "America/New_York"}
        schema = ", ".join(f"c{at} {kind}" for at, kind in enumerate(kinds))
        results = []
        for comment in [{}, {"comment": "#"}]:  # text that may have comments is never regular
            reader = spark.read.options(**options, **comment)
            frames = [reader.csv(str(path), inferSchema=True), reader.csv(str(path), schema)]
            results.append([(frame.dtypes, repr(frame.toArrow().to_pydict())) for frame in frames])
        assert results[0] == results[1], text


def test_numbers_are_read_as_python_reads_them(spark, tmp_path):
    rng, path = random.Random(1), tmp_path / "numbers.csv"

    def digits(most):
        return "".join(rng.choices("0123456789", k=rng.randint(1, most)))

    signs = rng.choices(["", "-"], k=40_000)
    rows = [(sign + digits(18), f"{sign}{digits(9)}.{digits(9)}") for sign in signs]
    path.write_text("".join(f"{whole},{real}\n" for whole, real in rows))
    assert spark.read.csv(str(path), inferSchema=True).collect() == [
        (int(whole), float(real)) for whole, real in rows
    ]
