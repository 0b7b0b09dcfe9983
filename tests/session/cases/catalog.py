"""Views, tables and the commands that change them. Each case works in a database of its own."""

import contextlib
import os

from ..printing import attempt, dump, setting


@contextlib.contextmanager
def database(spark):
    """A new session in an empty database, and a function that runs and prints statements."""
    session = spark.newSession()
    session.sql(f"CREATE DATABASE shop LOCATION '{os.path.abspath('shop')}'")
    session.sql("USE shop")

    def run(script):
        for statement in script.split(";"):
            text = " ".join(statement.split())
            attempt(text, lambda text=text: session.sql(text))

    try:
        yield session, run
    finally:
        spark.sql("DROP DATABASE shop CASCADE")


def case_temporary_views(spark):
    with database(spark) as (_, run):
        run("""CREATE TEMP VIEW base AS SELECT 1 AS a; CREATE TEMP VIEW base AS SELECT 2;
            CREATE TEMP VIEW above (x COMMENT 'the x', y) AS SELECT a, a + 1 FROM base;
            CREATE TEMP VIEW star AS SELECT * FROM BASE; SELECT above.y FROM above; DESCRIBE above;
            CREATE OR REPLACE TEMPORARY VIEW base AS SELECT 0 AS b, 5 AS a;
            SELECT * FROM above; SELECT * FROM star;
            CREATE OR REPLACE TEMP VIEW base AS SELECT * FROM above;
            CREATE TEMP VIEW few (p, q) AS SELECT 1; CREATE TEMP VIEW shop.v AS SELECT 1;
            CREATE VIEW kept AS SELECT * FROM base; SHOW VIEWS; SHOW TABLES LIKE 'a*|star';
            ALTER VIEW star RENAME TO moon; TABLE moon;
            ALTER VIEW moon AS SELECT 9 AS z; TABLE moon;
            DROP VIEW base; SELECT * FROM above; DROP VIEW base; DROP VIEW IF EXISTS base""")


def case_global_views(spark):
    with database(spark) as (session, run):
        run("""CREATE GLOBAL TEMP VIEW everyone AS SELECT 1 AS a; TABLE everyone;
            SELECT everyone.a FROM global_temp.everyone;
            SHOW TABLES IN global_temp LIKE 'every*'""")
        dump(spark.newSession().table("global_temp.everyone"))
        print(session.catalog.getTable("global_temp.everyone"))
        print([session.catalog.dropGlobalTempView("everyone") for _ in range(2)])


def case_tables_and_inserts(spark):
    with database(spark) as (_, run):
        run("""CREATE TABLE t (id INT COMMENT 'key', name STRING, xs ARRAY<ARRAY<INT>>)
            USING parquet;
            TABLE t; CREATE TABLE t (a INT); CREATE TABLE IF NOT EXISTS t (a INT);
            INSERT INTO t VALUES (1, 'a', array(array(1))), (2.9, 'b', NULL);
            INSERT INTO t SELECT 6, 7, NULL;
            INSERT INTO TABLE t (name, id) SELECT 'c', 3; INSERT INTO t BY NAME SELECT 4 AS id;
            WITH w AS (SELECT 5 AS n) INSERT INTO t SELECT n, NULL, NULL FROM w; TABLE t;
            INSERT INTO t SELECT 1, 'a', NULL, 4; INSERT INTO t SELECT '1', 'a', NULL;
            INSERT INTO absent SELECT 1; DESCRIBE t; DESCRIBE t id; SHOW COLUMNS IN t;
            CREATE VIEW v AS SELECT count(*) AS n FROM t; TABLE v;
            INSERT OVERWRITE t SELECT 9, 'z', NULL; TABLE v;
            CREATE TABLE copy USING json AS SELECT id, name FROM t; SELECT copy.id FROM shop.copy;
            ALTER TABLE copy ADD COLUMNS (extra DOUBLE); ALTER TABLE copy RENAME TO other;
            TABLE spark_catalog.shop.other; CREATE TABLE twin LIKE other; DESCRIBE twin;
            TRUNCATE TABLE t; TABLE v; DROP VIEW t; DROP TABLE v; SHOW TABLES;
            CREATE TABLE `a b` (a INT); CREATE TABLE twice (a INT, A INT);
            CREATE TABLE nowhere.t (a INT); DROP DATABASE shop; DROP TABLE t; DROP TABLE t;
            SELECT current_database(); USE nowhere; DESCRIBE QUERY SELECT 1 AS one""")
        print(sorted(os.listdir("shop")))


def case_text_of_bounded_length(spark):
    with database(spark) as (_, run):
        run("""CREATE TABLE t (c CHAR(3), v VARCHAR(3)); INSERT INTO t VALUES ('a', 'abc  ');
            TABLE t; DESCRIBE t""")


def case_partitions(spark):
    with database(spark) as (session, run):
        run("""CREATE TABLE t (y INT, r STRING, v INT) USING parquet PARTITIONED BY (y, r);
            INSERT INTO t VALUES (1, 2020, 'a/b'), (2, 2020, '01'), (3, 2021, NULL);
            INSERT INTO t PARTITION (y = '2022', r = 'x:y') VALUES (4); TABLE t; SHOW PARTITIONS t;
            INSERT OVERWRITE t PARTITION (y = 2020, r) SELECT 5, 'n'; TABLE t; DESCRIBE t;
            SHOW PARTITIONS t PARTITION (y = 2020); INSERT INTO t PARTITION (v = 1) SELECT 1, 'a';
            ALTER TABLE t DROP PARTITION (y = 2022, r = 'x:y');
            ALTER TABLE t ADD PARTITION (y = 1, r = 'e');
            SHOW PARTITIONS t""")
        with setting(session, "spark.sql.sources.partitionOverwriteMode", "dynamic"):
            run("INSERT OVERWRITE t VALUES (6, 2020, 'n'); TABLE t")
        run("INSERT OVERWRITE t VALUES (7, 2020, 'n'); TABLE t")
        print(*session.catalog.listColumns("t"), sep="\n")


def case_external_tables(spark):
    with database(spark) as (session, run):
        path = os.path.abspath("files")
        session.range(2).selectExpr("id", "id AS p").write.partitionBy("p").parquet(path)
        session.sql(f"CREATE TABLE t USING parquet LOCATION '{path}'")
        session.sql(f"CREATE TEMP VIEW v USING parquet OPTIONS (path '{path}')")
        session.sql(f"CREATE TABLE d (id LONG, p INT) PARTITIONED BY (p) LOCATION '{path}'")
        run("""MSCK REPAIR TABLE t; TABLE t; TABLE v; TABLE d; ALTER TABLE d ADD PARTITION (p = 1);
            TABLE d; INSERT INTO d VALUES (7, 7); TABLE d""")
        print(*session.catalog.listTables(), sep="\n")
        run("DROP TABLE t; DROP TABLE d")
        dump(session.sql(f"SELECT * FROM parquet.`{path}`"))


def case_save_as_table(spark):
    with database(spark) as (session, run):
        df = session.createDataFrame([(1, "a")], "n int, s string")
        df.write.partitionBy("n").saveAsTable("t")
        attempt("again", lambda: df.write.saveAsTable("t"))
        df.write.saveAsTable("t", mode="ignore")
        df.selectExpr("'b' AS s", "2 AS n").write.partitionBy("n").saveAsTable("t", mode="append")
        df.selectExpr("'c'", "3").write.insertInto("t")
        dump(session.table("t"))
        df.selectExpr("'d'", "4").write.insertInto("t", overwrite=True)
        dump(session.table("t"))
        df.select("s").write.saveAsTable("t", "csv", "overwrite", header=True, sep=";")
        dump(session.table("t"))
        df.select("n").writeTo("u").using("parquet").tableProperty("k", "v").create()
        run("""TABLE u; ALTER TABLE u SET TBLPROPERTIES ('a.b' = 1); SHOW TBLPROPERTIES u;
            ALTER TABLE u UNSET TBLPROPERTIES ('k'); SHOW CREATE TABLE u""")


def case_cached_tables(spark):
    with database(spark) as (session, run):
        run("""CREATE TABLE t (a INT); INSERT INTO t VALUES (1); CACHE TABLE t;
            CACHE LAZY TABLE total AS SELECT sum(a) FROM t; TABLE total;
            INSERT INTO t VALUES (2); TABLE t; TABLE total""")
        print(session.catalog.isCached("t"), session.catalog.isCached("total"))
        run("UNCACHE TABLE total; UNCACHE TABLE absent; UNCACHE TABLE IF EXISTS absent")
        print(session.catalog.isCached("t"), session.catalog.isCached("total"))
        df = session.range(3).cache()
        df.createTempView("v")
        print(session.catalog.isCached("v"))
        session.catalog.clearCache()
        print(session.catalog.isCached("t"), session.catalog.isCached("v"))


def case_frame_of_a_table_sees_later_inserts(spark):
    with database(spark) as (session, _):
        session.range(1).write.saveAsTable("t")
        df = session.table("t")
        df.createTempView("v")
        session.sql("INSERT INTO t VALUES (5)")
        print(session.table("v").count(), df.count())
