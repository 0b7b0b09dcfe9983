"""The SQL that reports and pipelines are written in."""

from ..printing import attempt, dump

_TABLES = """
    WITH staff AS (
        SELECT * FROM VALUES
            (1, 'Ann', 'ops', 120, NULL, DATE '2019-03-01'),
            (2, 'Bo', 'ops', 90, 1, DATE '2020-07-15'),
            (3, 'Cy', 'lab', 90, 1, DATE '2021-01-31'),
            (4, 'Di', 'lab', NULL, 3, DATE '2021-11-02'),
            (5, 'Ed', NULL, 70, 3, NULL)
        AS v(id, name, team, pay, boss, hired)),
    teams AS (
        SELECT * FROM VALUES ('ops', 1, array('a', 'b')), ('lab', 2, array()), ('law', 3, NULL)
        AS v(team, floor, tags))
"""


def query(spark, text):
    dump(spark.sql(_TABLES + text), ordered="ORDER BY" in text.rpartition(")")[2])


def refused(spark, *queries):
    for text in queries:
        attempt(text, lambda text=text: spark.sql(_TABLES + text))


def case_group_by_alias_position_and_all(spark):
    query(spark, "SELECT upper(team) AS t, sum(pay) FROM staff GROUP BY t")
    query(spark, "SELECT year(hired), count(*) FROM staff GROUP BY 1 ORDER BY 2 DESC, 1")
    query(spark, "SELECT team, pay > 80, count(*) FROM staff GROUP BY ALL")


def case_having_and_order_by_hidden_aggregates(spark):
    query(spark, "SELECT team FROM staff GROUP BY team HAVING max(pay) > 80 ORDER BY team")
    dump(spark.sql(_TABLES + "SELECT team FROM staff GROUP BY team ORDER BY sum(pay) DESC"), True)
    query(spark, "SELECT name FROM staff ORDER BY pay DESC NULLS FIRST, id LIMIT 3 OFFSET 1")
    query(spark, "SELECT count(*) FROM staff HAVING count(*) > 9")


def case_alias_used_later_in_the_select_list(spark):
    query(spark, "SELECT pay * 12 AS yearly, yearly + 1 AS more FROM staff")


def case_star_variants(spark):
    query(spark, "SELECT * EXCEPT (hired, boss) FROM staff WHERE id = 1")
    query(spark, "SELECT t.*, s.id FROM staff s JOIN teams t USING (team)")
    query(spark, "SELECT p.* FROM (SELECT struct(id, name) AS p FROM staff)")


def case_natural_cross_and_comma_joins(spark):
    query(spark, "SELECT team, name, floor FROM staff NATURAL JOIN teams")
    query(spark, "SELECT count(*) FROM staff CROSS JOIN teams")
    query(spark, "SELECT a.name, b.name FROM staff a, staff b WHERE a.boss = b.id")


def case_grouping_sets(spark):
    query(spark, "SELECT team, boss, grouping_id(), sum(pay) FROM staff GROUP BY CUBE(team, boss)")
    query(spark, "SELECT team, grouping(team), count(*) FROM staff GROUP BY team WITH ROLLUP")
    query(spark, "SELECT team, boss, max(id) FROM staff GROUP BY GROUPING SETS (team, boss)")


def case_lateral_view(spark):
    query(spark, "SELECT team, tag FROM teams LATERAL VIEW explode(tags) x AS tag")
    query(spark, "SELECT team, x.* FROM teams LATERAL VIEW OUTER posexplode(tags) x AS i, tag")


def case_lateral_subquery(spark):
    query(
        spark,
        "SELECT team, top FROM teams t, LATERAL (SELECT max(pay) AS top FROM staff s"
        " WHERE s.team = t.team)",
    )


def case_correlated_subqueries(spark):
    query(spark, "SELECT team, (SELECT count(*) FROM staff s WHERE s.team = t.team) n FROM teams t")
    query(
        spark, "SELECT id FROM staff a WHERE pay = (SELECT max(pay) FROM staff WHERE team = a.team)"
    )
    query(spark, "SELECT id FROM staff a WHERE EXISTS (SELECT * FROM staff WHERE pay > a.pay)")


def case_subqueries_in_the_select_list(spark):
    query(spark, "SELECT team, team IN (SELECT team FROM staff WHERE id < 5) AS used FROM teams")
    query(spark, "SELECT id, EXISTS (SELECT 1 FROM staff WHERE boss = a.id) AS leads FROM staff a")


def case_scalar_subquery_of_no_rows(spark):
    query(spark, "SELECT (SELECT id FROM staff WHERE id > 9) AS nobody")


def case_in_with_several_columns(spark):
    query(spark, "SELECT id FROM staff WHERE (team, pay) IN (('ops', 90), ('lab', 90))")
    query(spark, "SELECT id FROM staff WHERE (team, boss) IN (SELECT team, floor FROM teams)")


def case_named_window(spark):
    query(
        spark,
        "SELECT id, sum(pay) OVER w AS total, rank() OVER w AS place FROM staff"
        " WINDOW w AS (PARTITION BY team ORDER BY pay DESC)",
    )


def case_window_over_aggregate(spark):
    query(spark, "SELECT team, sum(pay) / sum(sum(pay)) OVER () AS share FROM staff GROUP BY team")


def case_range_frame_of_days(spark):
    query(
        spark,
        "SELECT id, count(*) OVER (ORDER BY hired RANGE BETWEEN INTERVAL 300 DAYS PRECEDING"
        " AND CURRENT ROW) AS recent FROM staff",
    )


def case_pivot_clause(spark):
    query(
        spark,
        "SELECT * FROM (SELECT team, boss, pay FROM staff)"
        " PIVOT (sum(pay) FOR team IN ('ops', 'lab' AS science))",
    )


def case_unpivot_clause(spark):
    query(
        spark,
        "SELECT * FROM (SELECT id, pay, boss FROM staff) UNPIVOT (amount FOR kind IN (pay, boss))",
    )


def case_recursive_common_table(spark):
    text = """
        WITH RECURSIVE steps(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM steps WHERE n < 4)
        SELECT * FROM steps"""
    dump(spark.sql(text))


def case_precedence_of_set_operations(spark):
    dump(spark.sql("SELECT 1 AS v UNION SELECT 2 INTERSECT SELECT 3"))
    dump(spark.sql("SELECT 1 AS v UNION ALL SELECT 2.5 UNION ALL SELECT NULL ORDER BY v"), True)
    dump(spark.sql("(SELECT id FROM range(5) ORDER BY id DESC LIMIT 3) MINUS SELECT 4"))


def case_number_and_text_literals(spark):
    dump(spark.sql("SELECT 1Y, 2S, 3L, 3000000000, 1.50, 1e2, 2F, .5BD, -2147483648, X'0aFF'"))
    dump(spark.sql(r"""SELECT 'a\tb' AS c1, "it's" AS c2, 'x' 'y' AS c3, r'\d' AS c4, '\u00e9'"""))


def case_interval_literals(spark):
    spans = ["1 DAY", "'1-2' YEAR TO MONTH", "'3 04:05' DAY TO MINUTE", "2 HOURS 30 MINUTES"]
    spark.sql("SELECT " + ", ".join(f"INTERVAL {span}" for span in spans)).show(truncate=False)


def case_special_call_syntax(spark):
    calls = [
        "substring('hello' FROM 2 FOR 3)",
        "trim(LEADING 'x' FROM 'xxa')",
        "position('l' IN 'hello')",
        "overlay('hello' PLACING '_' FROM 2)",
        "extract(DOW FROM DATE '2024-05-05')",
        "'12'::int",
        "dateadd(DAY, 2, TIMESTAMP '2024-01-01 00:00:00')",
        "datediff(MONTH, DATE '2024-01-31', DATE '2024-03-30')",
        "double('1.5')",
    ]
    dump(spark.sql("SELECT " + ", ".join(f"{call} AS c{i}" for i, call in enumerate(calls))))


def case_like_any_and_escape(spark):
    query(spark, "SELECT name FROM staff WHERE name LIKE ANY ('A%', '_o')")
    dump(spark.sql("SELECT '5%' LIKE '5!%' ESCAPE '!' AS v"))


def case_ordered_set_aggregates(spark):
    query(spark, "SELECT percentile_cont(0.25) WITHIN GROUP (ORDER BY pay) AS v FROM staff")
    query(spark, "SELECT listagg(name, ',') WITHIN GROUP (ORDER BY id DESC) AS v FROM staff")


def case_comments_hints_and_quoted_names(spark):
    query(
        spark,
        """SELECT /*+ BROADCAST(t) */ s.name AS `full name`, t.floor `a``b` -- a remark
           FROM staff s /* another */ JOIN teams t ON s.team = t.team;""",
    )


def case_table_functions(spark):
    dump(spark.sql("SELECT * FROM range(2, 9, 3)"))
    dump(spark.sql("SELECT * FROM explode(map('a', 1)) AS e(k, v)"))
    dump(spark.sql("VALUES (1, 'a'), (2.5, NULL)"))


def case_parameters(spark):
    dump(spark.sql("SELECT :n + 1 AS a, :s AS b", args={"n": 2, "s": "x'; --"}))
    dump(spark.sql("SELECT ? * ? AS a", args=[3, 1.5]))


def case_errors_of_names(spark):
    refused(
        spark,
        "SELECT nme FROM staff",
        "SELECT * FROM stuff",
        "SELECT uper(name) FROM staff",
        "SELECT team FROM staff, teams",
        "SELECT name.first FROM staff",
        "SELECT struct(id).other FROM staff",
    )


def case_errors_of_aggregation(spark):
    refused(
        spark,
        "SELECT name, sum(pay) FROM staff",
        "SELECT name FROM staff GROUP BY team",
        "SELECT id FROM staff WHERE sum(pay) > 1",
        "SELECT sum(max(pay)) FROM staff",
        "SELECT rank() FROM staff",
        "SELECT id FROM staff ORDER BY 3",
    )


def case_errors_of_shape(spark):
    refused(
        spark,
        "SELECT id FROM staff UNION SELECT team, floor FROM teams",
        "SELECT id FROM staff WHERE pay",
        "SELECT id FROM staff LIMIT -1",
        "SELECT (1",
    )
