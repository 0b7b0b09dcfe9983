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
from typing import Any, Protocol, Self, final, type_check_only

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

def sobol_points(first: int, count: int, dimensions: int) -> Any:
    """A NumPy matrix of unscrambled Sobol points, in Gray-code order. Up to 21,201 dimensions."""

@final
class Stream:
    """The random numbers of one trial at a time. They depend on the seed and the trial alone.

    `method` is one of:

    - plain: each trial has a xoshiro256++ generator of its own.
    - antithetic: trials 2k and 2k + 1 share one. The odd one mirrors each draw.
    - sobol: trial t is point `t // replicates` of the independently scrambled sequence
      `t % replicates`. Each `uniform`, `normal` and `exponential` takes the next dimension. Other
      draws, and those past the last dimension, come from a plain generator.

    A parameter out of range gives NaN or -1, so check it first.
    """

    def __new__(cls, seed: int, method: str, replicates: int) -> Self: ...
    @property
    def address(self) -> int:
        """For the instructions `stream:NAME`. It is valid as long as this object lives."""
    def start(self, trial: int) -> None: ...
    def uniform(self) -> float:
        """Strictly between 0 and 1."""
    def normal(self) -> float: ...
    def exponential(self) -> float: ...
    def bits(self, count: int) -> int:
        """`count` lies between 1 and 63."""
    def gamma(self, shape: float) -> float: ...
    def poisson(self, mean: float) -> int:
        """`mean` lies between 0 and 1e18."""
    def binomial(self, count: int, probability: float) -> int: ...

@final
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
    @staticmethod
    def beside(tables: Sequence[Table]) -> Table:
        """The columns of equally long tables, side by side."""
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

@final
class PythonFunction:
    """Code for workers. The core hands them `payload` and never looks into it."""

    def __new__(
        cls,
        name: str,
        payload: bytes,
        result: str,
        deterministic: bool = True,
        note: str = ...,
        owners: Sequence[object] = ...,
    ) -> Self:
        """`result` is a type for a scalar call, else a schema. `explain` shows `note`.

        `owners` stay alive as long as any plan uses the function.
        """

@final
class Expr:
    """An unresolved expression.

    `call` reaches every SQL function by its SQL name, with SQL's argument order, and these:
    `+ - * / % div & | ^ ~ = <=> < <= > >= and or not negative`, `in(x, a, b, ...)`,
    `when(c1, v1, c2, v2, ..., [otherwise])`, `[](x, key)` for an item or a field,
    `with_field(s, 'a.b', value)` and `drop_fields(s, 'a.b', ...)`. `count(*)` takes `column("*")`.

    `_random_NAME(seed, id, ...)` draws by two bigints, with a stream of its own for each name:
    `uniform(low, high)`, `normal(mean, stddev)`, `lognormal(mu, sigma)`, `exponential(rate)`,
    `gamma(shape, scale)`, `beta(a, b)`, `student_t(freedom)`, `poisson(mean)`, `binomial(n, p)`,
    `choice(weights)`, which gives a position. A null gives null, and a bad parameter an error.
    `_random_key(x)` makes an id of any value.

    `_named(text, x)` is `x`, shown as `text`.

    The aggregate `_exact_products(x, y)` sums `x * y` over doubles, exactly. It gives decimals
    `[k, a0, a1, ...]`, which stand for the sum of `a_i * 2 ** (64 * (k + i))`; or `[]` after a NaN
    or an infinity.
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

@final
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
    def repartition(self, how: str, count: int | None, keys: Sequence[Expr] = ...) -> Frame:
        """`how` is round_robin, hash, range or id (the one key, modulo `count`).

        Rows keep the order of the partitions they came from, and their order within each.
        """
    def coalesce(self, count: int) -> Frame: ...
    def alias(self, name: str) -> Frame: ...
    def broadcast(self) -> Frame: ...
    def pick(self, partitions: Sequence[int]) -> Frame:
        """Only these partitions, in this order; one may repeat. The others are not computed."""
    def map_partitions(self, function: PythonFunction, others: Sequence[Frame] = ...) -> Frame:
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
    def count(self) -> int: ...
    def texts(self) -> Frame:
        """Every column as the text that `show` prints, before escaping and cutting."""
    def explain(self, mode: str) -> str: ...
    def fingerprint(self) -> int:
        """Equal for plans that compute the same, whatever their columns are called."""
    def input_files(self) -> list[str]: ...
    def is_local(self) -> bool: ...
    def runs_python(self) -> bool: ...
    def marked(self, key: str) -> list[tuple[str, Frame | None]]:
        """Each column with `key` in its metadata that this frame has, or was computed from.

        Gives the metadata, and this frame with the column added last, as `key`. That is `None` if
        the rows no longer have one value of it, as after an aggregate.
        """
    def repeats(self, key: str) -> bool:
        """Whether several rows may have come from one row of a column that `marked` finds."""
    def commit(
        self,
        folder: str,
        keys: Sequence[str],
        repeated: str,
        replace: bool,
        removed: Frame | None = None,
    ) -> None:
        """Commits these rows to a shared table, all or nothing, and clears files that it no longer
        needs. The caller has made the folder, and keeps other writers out.

        With `replace`, or if there is no table yet, they become the table, with this schema and
        `keys`. Else they must have the table's types, in order, and the rows with the keys in
        `removed` go first. A key that exists, or comes twice, is as `repeated` says: replace
        (the last wins), skip (the first wins) or error (DUPLICATE_KEY). A null key is NULL_KEY, and
        a full store TABLE_STORE_FULL.
        """
    def write(
        self,
        format: str,
        path: str,
        mode: str,
        options: dict[str, str],
        partition_by: Sequence[str],
    ) -> None:
        """Writes csv, json, text or parquet, all or nothing, and empties caches of `path`."""

@final
class Session:
    """Settings, threads and workers."""

    def __new__(
        cls,
        threads: int,
        attempts: int,
        worker_command: Sequence[str],
        worker_environment: dict[str, str],
        listener: Callable[[str, Any], None],
    ) -> Self:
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
    def simulate(self, model: str, first: int, count: int, partitions: int) -> Frame:
        """The trials from `first` on, as `trial` and the kernel's columns. `model` is JSON:

        `{"seed": unsigned, "method": as for Stream, "replicates": n, "kernel": {NAME: {...}}}`

        - `portfolio`: initial, deposit, years, mean, stddev, paths. Gives `value`.
        - `casino`: fund, stake, games, win_probability. Gives `fund` and `games`. Plain only.
        - `option`: spot, strike, rate, dividend, volatility and maturity (both above 0), steps
          (1 to 100,000), put, paths, and payoff, which is `"european"`,
          `{"asian": {"geometric": flag}}` or
          `{"barrier": {"level": x, "up": flag, "knock_in": flag, "continuous": flag}}`. The average
          and a discrete barrier look at the ends of the steps; a barrier at the start too. Gives
          `value`, `delta`, `vega` and `control`, all discounted. The control of a European or a
          geometric Asian option is the last price; of an arithmetic one, the geometric one's
          payoff; of a barrier option, the European one's.
        - `loss`: positions, means, factor (a row for each asset; times its transpose, the
          covariance), freedom (null for normal returns, else above 2), logarithmic (a position
          earns `exp(return) - 1`), returns. Gives `loss`.

        `paths` adds the array `path`, from the start on, and `returns` the array `returns`. With
        Sobol points, steps in time are made by a Brownian bridge. The setting
        spark.firesteel.sim.instructionSet picks one of `instruction_sets()`.
        """
    def shared(self, snapshot: Snapshot) -> Frame:
        """A filter that gives each key column one value uses the index."""
    def python_source(
        self,
        name: str,
        schema: str,
        plan: Callable[[list[int], list[tuple[int, str, list[Any]]]], tuple[PythonFunction, int]],
    ) -> Frame:
        """Each action calls `plan(columns, filters)` for a function and a number of partitions.

        The function has no input, and gives those columns, or any one if none is wanted. A filter
        is a column, one of `= < <= > >= in isnull isnotnull`, and stored values. The core applies
        the filters again.
        """
    def attach(self, cluster: Cluster) -> None:
        """From now on, this session and its forks run their stages there."""

@final
class Snapshot:
    """One version of a shared table, mapped into memory. Later commits don't change it."""

    @staticmethod
    def open(folder: str) -> Snapshot | None:
        """`None` if the folder has no `manifest.json`. It takes no lock."""
    @property
    def schema(self) -> str: ...
    @property
    def keys(self) -> list[str]: ...
    @property
    def version(self) -> int:
        """How many commits the table has had."""
    @property
    def size(self) -> int:
        """The bytes of its files."""
    @property
    def is_current(self) -> bool:
        """Whether nothing has been committed or dropped since."""
    def __len__(self) -> int: ...
    def get(self, key: Sequence[Any]) -> list[Any] | None:
        """The row with this key, both as stored values."""
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

@final
class FileLock:
    """A lock between processes, which ends with its holder. It makes the file if there is none."""

    def __new__(cls, path: str) -> Self: ...
    def try_lock(self) -> bool: ...
    def close(self) -> None:
        """Unlocks. Only dropping the lock does not, as long as a forked process has it too."""

@final
class Stage:
    """On the driver, the tasks of one stage. It holds all that `inputs` and `owners` give."""

    @property
    def id(self) -> int: ...
    @property
    def count(self) -> int:
        """Task `n` makes the output numbered `id + n`, which is unique in the driver."""
    @property
    def payload(self) -> bytes:
        """For `Executor.load`. The same bytes compute the same outputs again, at any later time."""
    @property
    def owners(self) -> list[Any]:
        """The `owners` of its Python functions."""
    @property
    def is_cancelled(self) -> bool: ...
    def inputs(self, task: int) -> list[tuple[Any, int, int, int]]:
        """What a task reads of earlier outputs: (holder, first row, end row, bytes)."""
    def finish(self, task: int, result: bytes, holder: Any) -> None:
        """Takes a task's result, once. If the task failed, this raises its error.

        `holder` stands for the output's blocks. The core keeps it while it may need those.
        """

@type_check_only
class Cluster(Protocol):
    """Its methods are called on a thread of the core, by several jobs at once."""

    def capacity(self) -> tuple[int, int]:
        """How many tasks can run at once, and the least bytes of memory that one has."""
    def run(self, stage: Stage) -> None:
        """Returns once each task is finished or the stage is cancelled. An exception fails the job.

        No task of the stage may still run by then.
        """

@final
class Executor:
    """Runs tasks on one node, with Python workers of its own."""

    def __new__(
        cls,
        worker_command: Sequence[str],
        worker_environment: dict[str, str],
        settings: dict[str, str],
    ) -> Self:
        """Of `settings`, spark.driver.memory is its budget and spark.local.dir takes its spills."""
    def load(self, payload: bytes) -> LoadedStage: ...
    def stop(self) -> None: ...

@final
class LoadedStage:
    """A stage on an executor. Keep it while its tasks come, as they share a join's built side."""

    def run(
        self,
        task: int,
        fetch: Callable[[int, int], tuple[int, Any]],
        put: Callable[[int, Any], None],
    ) -> tuple[bytes, int | None]:
        """Runs a task, without the GIL. Several threads may do so at once.

        An output is a run of rows in blocks, which are Arrow streams of up to some 16 MB. The task
        calls `put(rows, block)` for each of its own in turn, with a NumPy array of bytes.
        `fetch(output, row)` must give the block that holds that row: its first row, and its
        array. An exception of either is raised here.

        Gives the result for `Stage.finish`, and a shape, which is `None` if the task failed. An
        output that was computed again can stand in for the first only if its shape is the same.
        """
    def cancel(self) -> None:
        """Stops its tasks, for good."""

@final
class Channel:
    """A worker's end of the socket. The two ends take turns, so neither can block the other."""

    def __new__(cls, descriptor: int) -> Self: ...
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

_Value = tuple[int, int]

@final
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

    def __new__(cls, limit: int) -> Self:
        """Operations fail once the heap holds more than `limit` bytes."""
    @property
    def size(self) -> int: ...
    def clear(self) -> None: ...
    def pack(self, value: Any) -> _Value | None:
        """`None` unless it is made of exactly the types above (frozenset too), ints in 64 bits.

        A set keeps its order of iteration. A list, dict or set that occurs twice is copied twice,
        unless `pack_tree` is used.
        """
    def pack_tree(self, value: Any) -> _Value | None:
        """As `pack`, but `None` if a list, dict or set occurs twice."""
    def unpack(self, value: _Value) -> Any:
        """A list or dict that occurs twice becomes one object."""
    def copy(self, value: _Value) -> _Value | None:
        """A deep copy in this heap."""
    def dump(self, value: _Value) -> bytes: ...
    def load(self, dumped: bytes) -> _Value | None: ...
    def dump_buckets(self, table: _Value, count: int) -> list[bytes | None] | None:
        """A dict's items as dumped lists of pairs, by `portable_hash(key) % count` under seed 0.

        An empty bucket is `None`. The result is `None` for keys whose hash is not fixed (NaN).
        """
    def from_column(self, table: Table, index: int) -> _Value | None:
        """A list of a column of booleans, integers, floats, text, or arrays of those."""
    def to_column(self, values: _Value, type: str) -> Table | None:
        """`None` unless each item is None or has the type's own tag and fits it."""
    def generator(self, state: Sequence[int], gauss: float | None) -> _Value:
        """A Mersenne Twister from the last two parts of `random.getstate()`."""
    def generator_state(self, generator: _Value) -> tuple[tuple[int, ...], float | None]: ...
    def expect_seeds(self, rows: _Value) -> None:
        """Says that `seed` may be called with these numbers in turn, so it can work ahead in lanes.

        Evenly spaced seeds are foreseen without this.
        """

@final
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
    - `stream:NAME d address [a [b]]`: a method of the `Stream` at that address. `start` gives 0.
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

    def __new__(cls, code: Sequence[tuple[Any, ...]], floats: Sequence[int]) -> Self: ...
    def run(self, heap: Heap, arguments: Sequence[int], results: int) -> tuple[int, list[int]]:
        """Gives the status and that many result words."""
