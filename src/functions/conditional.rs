//! Functions that choose among values, raise errors, or tell of the session.

use super::prelude::*;

pub fn entries() -> Vec<Entry> {
    vec![
        sql("if(any, any, any)", "case when $0 then $1 else $2 end").shown("(IF({}))"),
        sql("nvl ifnull(any, any)", "coalesce($0, $1)"),
        sql("nvl2(any, any, any)", "if(isnotnull($0), $1, $2)"),
        sql("nullif(any, any)", "if($0 = $1, null, $0)"),
        sql("nullifzero(any)", "nullif($0, 0)"),
        sql("zeroifnull(any)", "coalesce($0, 0)"),
        sql("nanvl(double, double)", "if(isnan($0), $1, $0)"),
        sql("nanvl(float, float)", "if(isnan($0), $1, $0)"),
        scalar("raise_error(string) -> void?", rows!(|message: Option<&str>| raise(message.unwrap_or("null"))?))
            .shown("raise_error(USER_RAISED_EXCEPTION, map(errorMessage, {0}))"),
        sql("assert_true(boolean, string)", "if($0, null, raise_error($1))"),
        sql("assert_true(boolean)", "assert_true($0, 'The condition is not true.')")
            .shown("assert_true({0}, '{0}' is not true!)"),
        scalar("typeof(any) -> string!", rows!(call, || call.types[0].to_string())),
        sql("version()", "'4.3.0'"),
        sql("current_catalog()", "'spark_catalog'"),
        scalar(
            "current_schema current_database() -> string",
            rows!(call, || call.settings.text("spark.firesteel.currentDatabase")),
        )
        .shown("current_schema()"),
        sql("current_path()", "'system.builtin,system.session,spark_catalog.' || current_schema()"),
        scalar(
            "current_user user session_user() -> string",
            rows!(call, || call.settings.text("spark.firesteel.user")),
        ),
        scalar("current_timezone() -> string", rows!(call, || call.settings.text("spark.sql.session.timeZone"))),
        scalar(
            "_single(bigint, any) -> $1?",
            rows!(|count: Option<i64>, value: Option<Value>| {
                if count > Some(1) {
                    fail!(
                        Runtime,
                        "SCALAR_SUBQUERY_TOO_MANY_ROWS",
                        "A subquery that stands for one value gave several rows. Aggregate or limit it."
                    );
                }
                value
            }),
        ),
    ]
}

fn raise(message: &str) -> Result<Value> {
    fail!(Runtime, "USER_RAISED_EXCEPTION", "{message}")
}
