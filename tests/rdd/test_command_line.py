import os
import signal
import subprocess
import sys
import textwrap
import time

import pytest

FIRESTEEL = [sys.executable, "-m", "firesteel"]


def run(command, folder, **options):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)


def script(folder, text, name="job.py"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(textwrap.dedent(text))
    return name


def test_submit_passes_options_and_arguments(tmp_path):
    script(tmp_path, "def triple(n): return 3 * n", "library/arithmetic.py")
    script(tmp_path, "raise SystemExit('the installed one')", "installed/pyspark.py")
    job = script(
        tmp_path,
        """
        import sys
        from arithmetic import triple
        from pyspark.sql import SparkSession

        class Box:
            def __init__(self, content):
                self.content = content

        print("started")
        spark = SparkSession.builder.getOrCreate()
        sc = spark.sparkContext
        print(__name__, sys.argv[1:], sc.master, sc.appName, spark.conf.get("spark.my.key"))
        print([box.content for box in sc.range(3).map(triple).map(Box).collect()])
        """,
    )
    options = "--master local[3] --name demo --conf spark.my.key=a=b".split()
    command = [*FIRESTEEL, "submit", *options, "--py-files", "library/arithmetic.py", job]
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "installed")}
    done = run([*command, "x", "--name", "y"], tmp_path, env=environment)
    assert (done.stderr, done.returncode) == ("", 0)
    assert done.stdout.splitlines() == [
        "started",
        "__main__ ['x', '--name', 'y'] local[3] demo a=b",
        "[0, 3, 6]",
    ]


@pytest.mark.parametrize(
    ("arguments", "text", "status", "words"),
    [
        (["job.py"], "raise SystemExit(7)", 7, ""),
        (["job.py"], "1 / 0", 1, "ZeroDivisionError"),
        (["job.py"], "import pyspark.streaming", 1, "not support the module pyspark.streaming"),
        (["absent.py"], "", 2, "no file absent.py"),
        (["--conf", "oops", "job.py"], "", 2, "KEY=VALUE"),
    ],
)
def test_submit_reports_failure(tmp_path, arguments, text, status, words):
    script(tmp_path, text)
    done = run([*FIRESTEEL, "submit", *arguments], tmp_path)
    assert done.returncode == status
    assert words in done.stderr
    assert "cli.py" not in done.stderr


def test_shell_runs_typed_functions(tmp_path):
    typed = "def square(n):\n    return n * n\n\n"
    typed += "sc.range(4).map(square).sum() + spark.range(9).count()\n"
    done = run([*FIRESTEEL, "shell", "--master", "local"], tmp_path, input=typed)
    assert (done.stdout.replace(">>>", "").replace("...", "").split(), done.returncode) == (
        ["23"],
        0,
    )


def test_ctrl_c_cancels_and_leaves_the_session_usable(tmp_path):
    job = script(
        tmp_path,
        """
        import pathlib, signal, time
        from pyspark import SparkContext

        signal.signal(signal.SIGINT, signal.default_int_handler)
        sc = SparkContext("local[2]")
        try:
            sc.range(1).foreach(lambda _: (pathlib.Path("busy").touch(), time.sleep(600)))
        except KeyboardInterrupt:
            print(sc.range(5).map(abs).sum())
        """,
    )
    with subprocess.Popen(
        [*FIRESTEEL, "submit", job], cwd=tmp_path, stdout=subprocess.PIPE, start_new_session=True
    ) as driver:
        while driver.poll() is None and not (tmp_path / "busy").exists():
            time.sleep(0.01)
        os.killpg(driver.pid, signal.SIGINT)  # a terminal signals the workers too
        assert driver.communicate(timeout=60)[0] == b"10\n"


def test_pyspark_modules_are_ours():
    import firesteel.sql.functions
    import pyspark.core.rdd
    import pyspark.sql.functions

    assert pyspark.sql.functions is firesteel.sql.functions
    assert pyspark.core.rdd.RDD is pyspark.RDD is firesteel.RDD
    assert pyspark.__version__.startswith("4.")


def test_works_without_the_alias_or_heavy_imports(tmp_path):
    program = (
        "import sys; from firesteel import SparkContext;"
        "print(SparkContext('local').range(4).map(abs).sum(),"
        "{'pyspark', 'numpy', 'pandas', 'pyarrow'} & set(sys.modules))"
    )
    assert run([sys.executable, "-c", program], tmp_path).stdout == "6 set()\n"
