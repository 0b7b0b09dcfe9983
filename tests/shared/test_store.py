"""Where tables lie, and what keeps them private and inside their store."""

import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from firesteel import tables
from firesteel._store import places
from firesteel.sql import SparkSession

from .helpers import ITEMS, SETTING, read, refused, rows, stored, write

FORMAT_1 = Path(__file__).with_name("format_1")


@pytest.fixture
def default_store(tmp_path, monkeypatch):
    """The default store, in a folder that stands for /dev/shm."""
    monkeypatch.setattr(places, "_SHARED_MEMORY", str(tmp_path))
    monkeypatch.delenv("FIRESTEEL_TABLES_DIR")
    return tmp_path / f"firesteel-tables-{os.geteuid()}"


def test_the_default_store_is_private(spark, default_store):
    assert tables.list() == []
    assert not default_store.exists()
    write(spark.range(1), "t")
    assert stat.S_IMODE(default_store.stat().st_mode) == 0o700
    assert tables.list() == ["t"]


@pytest.mark.parametrize("fault", ["open to other users", "symbolic link", "another user"])
def test_a_default_store_that_others_could_reach_is_refused(
    spark, default_store, tmp_path, monkeypatch, fault
):
    if fault == "symbolic link":
        (tmp_path / "elsewhere").mkdir(0o700)
        default_store.symlink_to(tmp_path / "elsewhere")
    elif fault == "another user":
        stranger = os.geteuid() + 1
        monkeypatch.setattr(os, "geteuid", lambda: stranger)
        (tmp_path / f"firesteel-tables-{stranger}").mkdir(0o700)
    else:
        default_store.mkdir()
        default_store.chmod(0o755)
    for use in (tables.list, lambda: tables.get("t", 1), lambda: write(spark.range(1), "t")):
        with refused(f"{fault}.*{SETTING}"):
            use()


def test_the_argument_comes_before_the_setting_and_that_before_the_variable(items, tmp_path, store):
    spark = SparkSession.active()
    spark.conf.set(SETTING, f"file:{tmp_path}/disk/tables")
    write(spark.range(1), "moved")
    assert tables.list() == tables.list(dir=tmp_path / "disk" / "tables") == ["moved"]
    assert tables.list(dir=store) == ["items"]
    spark.conf.unset(SETTING)
    assert tables.list() == ["items"]


def test_tasks_use_the_store_of_the_driver(items, tmp_path):
    spark = SparkSession.active()
    keys = spark.sparkContext.parallelize([1, 2])
    assert keys.map(lambda key: tables.get("items", key)).collect() == ITEMS
    spark.conf.set(SETTING, str(tmp_path / "other"))
    write(spark.range(2), "items", primaryKeyFields="id")
    assert keys.map(lambda key: tables.get("items", key)).collect() == [(1,), None]


@pytest.mark.parametrize("folder", ["", "s3://bucket/tables", __file__])
def test_a_store_must_be_a_local_folder(folder):
    with refused(SETTING):
        tables.list(dir=folder)


@pytest.mark.parametrize("name", ["../t", "/t", "a/b", "..", "", "a.b", "t\n", "t\0", "x" * 300])
def test_a_name_cannot_lead_outside(spark, tmp_path, name):
    for use in (tables.open, tables.drop, lambda name: write(spark.range(1), name)):
        with refused("can't name a shared table"):
            use(name)
    with refused("can't name a shared table|PARSE"):
        spark.sql(f"CREATE TABLE shared.`{name}` (a INT)")
    assert list(tmp_path.iterdir()) == []


def test_a_link_cannot_lead_outside(spark, items, store, tmp_path):
    outside = shutil.copytree(store / "items.table", tmp_path / "outside")
    before = sorted(outside.iterdir())
    (store / "t.table").symlink_to(outside)
    for use in (tables.open, tables.drop, lambda name: write(items, name, "overwrite")):
        with refused("symbolic link"):
            use("t")
    assert (tables.list(), sorted(outside.iterdir())) == (["items"], before)


def test_other_files_in_a_chosen_folder_are_left_alone(spark, store):
    (store / "site").mkdir(parents=True)
    (store / "site" / "manifest.json").write_text("{}")
    write(spark.range(1), "site")
    assert tables.list() == ["site"]
    tables.drop("site")
    assert sorted(store.rglob("*")) == [store / "site", store / "site" / "manifest.json"]


def test_what_a_dead_writer_left_is_cleared(spark, items, store):
    (store / "items.table" / "manifest.json").unlink()
    assert tables.list() == []
    write(spark.range(1), "t")
    assert [path.name for path in store.iterdir()] == ["t.table"]


def test_a_damaged_table_is_an_error_and_can_be_dropped(spark, items, store):
    (store / "items.table" / "manifest.json").write_text("{")
    with refused("items"):
        read(spark, "items")
    spark.sql("DROP TABLE shared.items")
    assert tables.list() == []


@pytest.mark.parametrize("kind", ["arrow", "index", "removed"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_file_that_is_cut_off_is_an_error_until_an_overwrite(spark, store, kind, kept):
    write(spark.range(100), "t", primaryKeyFields="id")
    spark.sql("DELETE FROM shared.t WHERE id < 4")
    (file,) = store.rglob(f"*.{kind}")
    content = file.read_bytes()
    file.unlink()  # cutting it in place would take pages from under a mapping
    file.write_bytes(content[: int(len(content) * kept)])
    with refused("TABLE_UNREADABLE"):
        read(spark, "t")
    write(spark.range(1), "t", "overwrite", primaryKeyFields="id")
    assert stored("t") == [(0,)]


def test_a_full_store_is_an_error_that_names_the_setting(items, store):
    program = """
import resource, signal
from firesteel import tables
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
tables.sql("INSERT INTO items SELECT id, 'x', 0 FROM range(3, 50000)")
"""
    before = sorted(store.rglob("*"))
    result = subprocess.run([sys.executable, "-B", "-c", program], capture_output=True, text=True)
    assert "TABLE_STORE_FULL" in result.stderr and SETTING in result.stderr
    assert (stored("items"), sorted(store.rglob("*"))) == (ITEMS, before)


def test_a_newer_format_is_refused(spark, items, store):
    manifest = store / "items.table" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 2}))
    before = sorted(store.rglob("*"))
    for use in (lambda: read(spark, "items"), lambda: write(items, "items", "append")):
        with refused("format 2.*Upgrade"):
            use()
    assert sorted(store.rglob("*")) == before


def test_a_table_in_format_1_still_opens(spark, store):
    """Never write these files anew: they stand for the tables that users have on their disks."""
    shutil.copytree(FORMAT_1, store)
    expected = [(number, f"n{number}", number * 10) for number in range(3, 40)]
    expected += [(1, "changed", 10), (40, "added", None)]
    assert rows(read(spark, "items")) == sorted(expected, key=repr)
    assert [tables.get("items", *row[:2]) for row in expected] == expected
    assert tables.get("items", 2, "n2") is None
    spark.sql("UPDATE shared.items SET name = 'a' WHERE id = 1")
    assert ITEMS[0] in stored("items")
