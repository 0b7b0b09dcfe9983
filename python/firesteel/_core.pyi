"""The Rust core. Private: only the firesteel package calls it.

Types and schemas cross as Spark's JSON (`DataType.json()`); a vector is Spark's VectorUDT.

Values cross in their stored form: `None`, `bool`, `int`, `float`, `str` and `bytes` as they are;
a date as days and a timestamp as microseconds since 1970; a year-month interval as months; a
day-time interval as microseconds; a calendar interval as `(months, days, microseconds)`; a decimal
as its unscaled `int`; an array as a list; a struct as a tuple; a map as a list of pairs; a vector
as `(type, size, indices, values)`, where type 0 is sparse and 1 is dense.

Errors are made by `firesteel.errors.from_core(class_name, condition, message)`.
"""

from collections.abc import Callable, Sequence
from typing import Any

def parse_type(ddl: str) -> str:
    """Reads `array<int>` or `a int, b string`."""

def tokenize(sql: str) -> list[tuple[str, str, int, int]]:
    """Tokens as (kind, text, start, end), in character offsets, with escapes undone.

    The kinds are word, quoted (in backticks), string, number, symbol and hint.
    """

def function_names() -> list[str]: ...
def list_files(paths: Sequence[str]) -> list[tuple[str, int]]:
    """The visible files, with their sizes, that these files, folders and globs name."""

def instruction_sets() -> list[str]:
    """Those that the simulation kernels can use on this machine, the best first."""

def stream_words(state: Sequence[int], count: int) -> list[int]:
    """The first outputs of the simulation kernels' xoshiro256++ from a given state."""

def normals_from_words(first: Sequence[int], second: Sequence[int]) -> list[tuple[float, float]]:
    """The pair of normal draws that the simulation kernels make of each pair of words."""

class Table:
    """Rows in memory, as Arrow batches."""

    @staticmethod
    def from_columns(columns: Sequence[Sequence[Any]], schema: str) -> Table:
        """Takes stored values. One of another type or out of range is a `PySparkTypeError`."""
    @staticmethod
    def from_arrow(source: Any, schema: str | None = None, zone: str | None = None) -> Table:
        """Takes anything with `__arrow_c_stream__`, casting by position to `schema` if given.

        With `zone`, timestamps that have no zone are read in it; else they are `timestamp_ntz`.
        """
    @staticmethod
    def concat(tables: Sequence[Table]) -> Table: ...
    @property
    def schema(self) -> str: ...
    def __len__(self) -> int: ...
    def column(self, index: int) -> list[Any]:
        """Stored values."""
    def slice(self, start: int, length: int) -> Table: ...
    def to_numpy(self, index: int) -> Any:
        """A read-only array of a numeric column, or a matrix of a vector or array column.

        It shares memory when the column lies in one batch. A null is an error.
        """
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

class PythonFunction:
    """Code for workers. The core hands them `payload` and never looks into it."""

    def __init__(
        self,
        name: str,
        payload: bytes,
        result: str,
        deterministic: bool = True,
        note: str = "",
        owners: Sequence[object] = (),
    ) -> None:
        """`result` is a type for a scalar call, else a schema. `explain` shows `note`.

        `owners` stay alive as long as any plan uses the function.
        """

class Expr:
    """An unresolved expression.

    `call` reaches every SQL function by its SQL name, with SQL's argument order, and these:
    `+ - * / % div & | ^ ~ = <=> < <= > >= and or not negative`, `in(x, a, b, ...)`,
    `when(c1, v1, c2, v2, ..., [otherwise])`, `[](x, key)` for an item or a field,
    `with_field(s, 'a.b', value)` and `drop_fields(s, 'a.b', ...)`. `count(*)` takes `column("*")`.
    """

    @staticmethod
    def column(name: str) -> Expr:
        """Reads dots, backticks, `*` and `a.*`."""
    @staticmethod
    def literal(value: Any, type: str) -> Expr: ...
    @staticmethod
    def parse(sql: str) -> Expr: ...
    @staticmethod
    def call(name: str, args: Sequence[Expr], distinct: bool = False) -> Expr: ...
    @staticmethod
    def python(function: PythonFunction, args: Sequence[Expr]) -> Expr:
        """A worker gets each batch of arguments as a task, and answers with one column."""
    @staticmethod
    def variable(name: str) -> Expr:
        """A parameter of an enclosing `function`; the nearest of that name."""
    @staticmethod
    def function(parameters: Sequence[str], body: Expr) -> Expr: ...
    def alias(self, names: Sequence[str], metadata: str | None = None) -> Expr: ...
    def cast(self, type: str, lenient: bool = False) -> Expr: ...
    def sorted(self, descending: bool, nulls_first: bool) -> Expr: ...
    def over(
        self,
        partition: Sequence[Expr],
        order: Sequence[Expr],
        frame: tuple[str, int | None, int | None] | None,
    ) -> Expr:
        """`frame` is ("rows" or "range", start, end); `None` is unbounded and 0 the current row.

        Over a `python` call, the window applies to the aggregates among its arguments.
        """
    def outer(self) -> Expr:
        """A column of the query around a subquery or to the left of a lateral join."""
    def in_query(self, query: Frame) -> Expr: ...
    def __str__(self) -> str:
        """The name that Spark gives the column."""

class Frame:
    """A resolved plan. Each step is checked as it is added; nothing runs before an action.

    A frame that holds `outer` columns is checked only when its enclosing query is.
    """

    @property
    def schema(self) -> str: ...
    @property
    def names(self) -> list[str]: ...
    def columns(self) -> list[Expr]:
        """Each output column, bound to this frame, so that equal names stay apart."""
    def column(self, name: str) -> Expr:
        """The column, nested field or star of this name, bound to this frame."""
    def select(self, items: Sequence[Expr]) -> Frame:
        """Also takes stars, generators, window functions and aggregates of the whole table."""
    def with_columns(self, items: Sequence[Expr]) -> Frame:
        """Replaces or appends each aliased item."""
    def rename(self, names: Sequence[str]) -> Frame: ...
    def drop(self, names: Sequence[str], columns: Sequence[Expr]) -> Frame: ...
    def filter(self, condition: Expr) -> Frame: ...
    def aggregate(
        self, keys: Sequence[Expr], values: Sequence[Expr], sets: list[list[int]] | None = None
    ) -> Frame:
        """Gives the keys, then the values. `sets` are grouping sets, as positions in `keys`."""
    def pivot(
        self, keys: Sequence[Expr], column: Expr, labels: Sequence[Expr], values: Sequence[Expr]
    ) -> Frame:
        """`labels` are literals, perhaps aliased."""
    def unpivot(
        self, ids: Sequence[Expr], values: Sequence[Expr] | None, name: str, value: str
    ) -> Frame: ...
    def join(
        self,
        right: Frame,
        how: str,
        on: Expr | None = None,
        using: Sequence[str] | None = None,
        lateral: bool = False,
    ) -> Frame:
        """`how` is any of Spark's spellings."""
    def combine(self, other: Frame, operation: str, all: bool) -> Frame:
        """A union, intersect or except, by position."""
    def sort(self, keys: Sequence[Expr], within_partitions: bool = False) -> Frame: ...
    def limit(self, count: int | None, offset: int = 0) -> Frame: ...
    def distinct(self, subset: Sequence[str] | None = None) -> Frame: ...
    def sample(self, low: float, high: float, replace: bool, seed: int) -> Frame:
        """Keeps the rows whose draw lies in [low, high), as Spark draws."""
    def repartition(self, how: str, count: int | None, keys: Sequence[Expr] = ()) -> Frame:
        """`how` is round_robin, hash, range or id (the one key, modulo `count`).

        Rows keep the order of the partitions they came from, and their order within each.
        """
    def coalesce(self, count: int) -> Frame: ...
    def alias(self, name: str) -> Frame: ...
    def broadcast(self) -> Frame: ...
    def pick(self, partitions: Sequence[int]) -> Frame:
        """Only these partitions, in this order; one may repeat. The others are not computed."""
    def map_partitions(self, function: PythonFunction, others: Sequence[Frame] = ()) -> Frame:
        """One worker task a partition. Its inputs are that partition of this and of `others`."""
    def as_scalar(self) -> Expr: ...
    def as_exists(self) -> Expr: ...
    def cache(self) -> None:
        """Keeps each partition once computed, until `uncache` or the plan's last reference goes."""
    def uncache(self) -> None: ...
    @property
    def is_cached(self) -> bool: ...
    def checkpoint(self) -> Frame:
        """Computes the partitions now, and gives a frame of them with no lineage."""
    def partition_count(self) -> int:
        """Runs the shuffles that the answer depends on."""
    def collect(self) -> Table: ...
    def collect_partitions(self) -> list[Table]: ...
    def count(self) -> int: ...
    def texts(self) -> Frame:
        """Every column as the text that `show` prints, before escaping and cutting."""
    def explain(self, mode: str) -> str: ...
    def fingerprint(self) -> int:
        """Equal for plans that compute the same, whatever their columns are called."""
    def input_files(self) -> list[str]: ...
    def is_local(self) -> bool: ...
    def runs_python(self) -> bool: ...
    def write(
        self,
        format: str,
        path: str,
        mode: str,
        options: dict[str, str],
        partition_by: Sequence[str],
    ) -> None:
        """Writes csv, json, text or parquet, all or nothing, and empties caches of `path`."""

class Session:
    """Settings, threads and workers."""

    def __init__(
        self,
        threads: int,
        attempts: int,
        worker_command: Sequence[str],
        worker_environment: dict[str, str],
        listener: Callable[[str, Any], None],
    ) -> None:
        """Workers start as `worker_command`, with their channel as standard input.

        `listener` is called on the thread that waits for an action: with ("print", str) for what
        a worker printed; ("update", bytes) for each report of a task that succeeded; ("progress",
        (stage, tasks done, tasks)) some 20 times a second; and ("progress", None) at the end.
        """
    def fork(self) -> Session:
        """A session with a copy of the settings, and the same threads and workers."""
    def stop(self) -> None: ...
    def set(self, key: str, value: str | None) -> None:
        """Checks and sets a setting, or resets it."""
    def get(self, key: str) -> str | None:
        """What was set, else the default of a setting that the core knows."""
    def settings(self) -> dict[str, str]:
        """Those that were set."""
    def memory_budget(self) -> int:
        """In bytes: `spark.driver.memory`, else a share of the machine or its cgroup."""
    def set_task_context(self, context: bytes) -> None:
        """Bytes that workers get with each task of the actions that this thread starts."""
    def cancel(self, thread: int | None = None) -> None:
        """Cancels the action of the thread with this `threading.get_ident()`, or of all threads."""
    def range(self, start: int, end: int, step: int, partitions: int) -> Frame: ...
    def local(self, partitions: Sequence[Table], sized: bool = False) -> Frame:
        """One partition a table; at least one. Only a `sized` frame is broadcast unasked."""
    def read(
        self, format: str, paths: Sequence[str], schema: str | None, options: dict[str, str]
    ) -> Frame:
        """Text also takes the option minPartitions, which splits files as `textFile` does."""
    def parse_lines(
        self, format: str, lines: Frame, schema: str | None, options: dict[str, str]
    ) -> Frame:
        """Reads csv or json from a frame of one text column."""
    def sql(
        self,
        query: str,
        named: dict[str, Expr],
        positional: Sequence[Expr],
        table: Callable[[list[str]], Frame],
    ) -> Frame:
        """Runs no commands, only queries. `table` finds a table or view by its name's parts."""
    def table_function(self, name: str, args: Sequence[Expr]) -> Frame:
        """`range`, or a generator such as `explode`."""
    def register(self, name: str, build: Callable[[list[Expr]], Expr] | None) -> None:
        """Defines a function for SQL and `Expr.call`, or drops it."""
    def find_tables_with(self, table: Callable[[list[str]], Frame]) -> None:
        """Says how to find the tables that a subquery in `Expr.parse` names."""
    def clear_caches(self, path: str | None = None) -> None:
        """Uncaches every frame; or, given a path, empties the caches of those that read it."""
    def portfolio(
        self,
        trials: int,
        partitions: int,
        seed: int,
        initial: float,
        deposit: float,
        years: int,
        mean: float,
        stddev: float,
    ) -> Frame:
        """The setting spark.firesteel.sim.instructionSet picks one of `instruction_sets()`."""
    def casino(
        self,
        players: int,
        partitions: int,
        seed: int,
        fund: float,
        stake: float,
        games: int,
        win_probability: float,
    ) -> Frame:
        """`fund` is a double column."""

class Channel:
    """A worker's end of the socket. The two ends take turns, so neither can block the other."""

    def __init__(self, descriptor: int) -> None: ...
    def next_task(self) -> tuple[int, bytes | None, bytes, int, int, int, int, int] | None:
        """Waits for (function id, payload, context, job, stage, partition, partitions, attempt).

        Gives `None` when the driver has gone. `payload` is `None` if this worker was sent it among
        its last 32 distinct payloads: keep those, and drop the one that arrived first. A scalar
        function gets many such tasks with the same job, stage, partition and attempt.
        """
    def read(self, input: int) -> Table | None:
        """The next batch of an input, or `None` at its end."""
    def write(self, table: Table) -> bool:
        """Hands over rows. `False` means that no more are wanted: call `finish`."""
    def print(self, text: str) -> None: ...
    def finish(self, report: bytes) -> None:
        """Ends the task. A report that is not empty reaches the driver's listener."""
    def fail(self, message: str) -> None:
        """Ends the task; the driver raises `PythonException` with this message."""

Value = tuple[int, int]

class Heap:
    """Memory for compiled code, freed all at once.

    A value is two 64-bit words, (tag, payload): 0 None, 1 bool, 2 int, 3 float (its bits), 4 str,
    5 tuple, 6 list, 7 dict, 8 set, 9 random generator. From str on, the payload is an address:

    - str: (UTF-8 address, bytes, characters)
    - tuple, list: (address of values, length, capacity)
    - dict, set: (address of entries, length); an entry is a key and a value, 32 bytes
    - generator: (next, end, has_gauss, gauss), where next and end are addresses of tempered 32-bit
      outputs. Call `refill` when they are equal.

    Values may point into other heaps, which the caller then keeps alive.
    """

    def __init__(self, limit: int) -> None:
        """Operations fail once the heap holds more than `limit` bytes."""
    @property
    def size(self) -> int: ...
    def clear(self) -> None: ...
    def pack(self, value: Any) -> Value | None:
        """`None` unless it is made of exactly the types above (frozenset too), ints in 64 bits.

        A set keeps its order of iteration. A list, dict or set that occurs twice is copied twice,
        unless `pack_tree` is used.
        """
    def pack_tree(self, value: Any) -> Value | None:
        """As `pack`, but `None` if a list, dict or set occurs twice."""
    def unpack(self, value: Value) -> Any:
        """A list or dict that occurs twice becomes one object."""
    def copy(self, value: Value) -> Value | None:
        """A deep copy in this heap."""
    def dump(self, value: Value) -> bytes: ...
    def load(self, dumped: bytes) -> Value | None: ...
    def dump_buckets(self, table: Value, count: int) -> list[bytes | None] | None:
        """A dict's items as dumped lists of pairs, by `portable_hash(key) % count` under seed 0.

        An empty bucket is `None`. The result is `None` for keys whose hash is not fixed (NaN).
        """
    def from_column(self, table: Table, index: int) -> Value | None:
        """A list of a column of booleans, integers, floats, text, or arrays of those."""
    def to_column(self, values: Value, type: str) -> Table | None:
        """`None` unless each item is None or has the type's own tag and fits it."""
    def generator(self, state: Sequence[int], gauss: float | None) -> Value:
        """A Mersenne Twister from the last two parts of `random.getstate()`."""
    def generator_state(self, generator: Value) -> tuple[tuple[int, ...], float | None]: ...
    def expect_seeds(self, rows: Value) -> None:
        """Says that `seed` may be called with these numbers in turn, so it can work ahead in lanes.

        Evenly spaced seeds are foreseen without this.
        """

class Program:
    """Machine code, compiled by Cranelift from instructions over numbered variables.

    An instruction is a name and integers, the variable that it sets first. Variables are 64-bit
    integers, but for those listed in `floats`, and start at zero. Code starts at the top.

    - `const d n`: for a float, `n` is its bits as a signed integer. `move d a`. `bitcast d a`.
    - `iadd isub imul sdiv srem udiv urem smulhi band bor bxor ishl sshr ushr smin smax` `d a b`;
      `ineg bnot clz popcnt` `d a`. Never divide by zero, or the least integer by -1.
    - `iadd_checked isub_checked imul_checked` `d a b label` jump on overflow.
    - `fadd fsub fmul fdiv fcopysign` `d a b`; `fneg fabs sqrt floor ceil trunc nearest` `d a`;
      `to_float d a`; `to_int d a` (saturates).
    - `ieq ine ilt ile igt ige ult uge feq fne flt fle fgt fge` `d a b` give 0 or 1.
      `select d condition a b`.
    - `load load32 load8` `d address offset` (narrow loads are unsigned); `store a address offset`.
    - `label l`, `cold l` (a label that is seldom reached), `jump l`, `branch condition yes no`.
    - `argument d n`: word `n` of `run`'s arguments. `result a n` sets word `n` of its results.
      `return a` ends with a status.
    - `libm:NAME d a [b]`: a function of one or two doubles from the process's C library.
    - `refill generator`.
    - `op:NAME tag payload label (tag payload)...`: calls an operation on values, sets `tag` and
      `payload` to its result, or jumps to `label` where CPython would raise or might differ.

    The operations take Python's arguments and, where they have one, the object first:

    - `tuple` and `list` make one of their arguments; `dict` and `set` make an empty one.
    - `add mul eq lt le contains(container, item) getitem setitem slice(x, start, stop, step)`
    - `str repr int float ord chr format(x, spec) round(x, digits) fsum hash`
    - `to_list to_tuple to_set sorted(items, reverse[, keys])`; a dict gives its keys.
    - `append extend pop insert reverse index count`, `get(dict, key, default)`, `set_add`, and
      `entry(dict, key)`, an int: the address of the key's value, where a new key has the tag -1.
    - `split rsplit splitlines join strip lstrip rstrip lower upper title capitalize startswith
      endswith find rfind replace partition rpartition removeprefix removesuffix zfill ljust rjust
      isdigit isalpha isalnum isspace islower isupper`
    - `generator` makes one, which must be seeded; `seed(generator, int or float)`.
    - `mark` gives an int; `release(mark)` frees all that was made since.
    """

    def __init__(self, code: Sequence[tuple[Any, ...]], floats: Sequence[int]) -> None: ...
    def run(self, heap: Heap, arguments: Sequence[int], results: int) -> tuple[int, list[int]]:
        """Gives the status and that many result words."""
