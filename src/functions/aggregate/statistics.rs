//! Moments, by the online updates of Welford and of Pébay (2008), in Spark's order of operations.

use crate::functions::prelude::*;

pub fn entries() -> Vec<Entry> {
    macro_rules! moment {
        ($signature:literal, $pattern:pat => $value:expr) => {
            scalar(
                concat!($signature, "(array) -> double?"),
                rows!(|state: Vec<Value>| {
                    let $pattern = numbers(&state);
                    (state[0] != Value::Float(0.0)).then(|| $value)
                }),
            )
        };
    }
    vec![
        aggregate(
            "_moments(double) -> array<double>!",
            fold!([f64; 6]; call;
            add |state, x: f64| add_value(state, x);
            merge |state, other: Vec<Value>| merge_moments(state, numbers(&other));
            value |state| Value::from_iter(*state)),
        ),
        moment!("_var_pop", [n, _, m2, ..] => m2 / n),
        moment!("_var_samp", [n, _, m2, ..] => (n > 1.0).then(|| m2 / (n - 1.0))),
        moment!("_skewness", [n, _, m2, m3, ..] => (m2 != 0.0).then(|| n.sqrt() * m3 / (m2 * m2 * m2).sqrt())),
        moment!("_kurtosis", [n, _, m2, _, m4, _] => (m2 != 0.0).then(|| n * m4 / (m2 * m2) - 3.0)),
        sql("var_pop(double)", "_var_pop(_moments($0))"),
        sql("var_samp variance(double)", "_var_samp(_moments($0))"),
        sql("stddev_pop(double)", "sqrt(var_pop($0))"),
        sql("stddev_samp stddev std(double)", "sqrt(var_samp($0))"),
        sql("skewness(double)", "_skewness(_moments($0))"),
        sql("kurtosis(double)", "_kurtosis(_moments($0))"),
        aggregate(
            "_pairs(double, double) -> array<double>!",
            fold!([f64; 6]; call;
            add |state, x: f64, y: f64| add_pair(state, x, y);
            merge |state, other: Vec<Value>| merge_pairs(state, numbers(&other));
            value |state| Value::from_iter(*state)),
        ),
        moment!("_covar_pop", [n, _, _, xy, ..] => xy / n),
        moment!("_covar_samp", [n, _, _, xy, ..] => (n > 1.0).then(|| xy / (n - 1.0))),
        moment!("_slope", [.., xy, xx, _] => (xx != 0.0).then(|| xy / xx)),
        moment!("_intercept", [_, x, y, xy, xx, _] => (xx != 0.0).then(|| y - xy / xx * x)),
        moment!("_r2", [.., xy, xx, yy] => (xx != 0.0).then(|| if yy == 0.0 { 1.0 } else { xy * xy / (xx * yy) })),
        moment!("_sxx", [.., xx, _] => xx),
        moment!("_sxy", [.., xy, _, _] => xy),
        sql("covar_pop(double, double)", "_covar_pop(_pairs($0, $1))"),
        sql("covar_samp(double, double)", "_covar_samp(_pairs($0, $1))"),
        sql(
            "corr(double, double)",
            "if(_pairs($0, $1)[0] > 1, _pairs($0, $1)[3] / nullif(sqrt(_pairs($0, $1)[4] * _pairs($0, $1)[5]), 0), \
             null)",
        ),
        sql("regr_count(numeric, numeric)", "count($0, $1)"),
        sql("regr_avgx(numeric, numeric)", "avg(if(isnull($0), null, $1))"),
        sql("regr_avgy(numeric, numeric)", "regr_avgx($1, $0)"),
        sql("regr_slope(double, double)", "_slope(_pairs($1, $0))"),
        sql("regr_intercept(double, double)", "_intercept(_pairs($1, $0))"),
        sql("regr_r2(double, double)", "_r2(_pairs($1, $0))"),
        sql("regr_sxx(double, double)", "_sxx(_pairs($1, $0))"),
        sql("regr_syy(double, double)", "_sxx(_pairs($0, $1))"),
        sql("regr_sxy(double, double)", "_sxy(_pairs($0, $1))"),
    ]
}

fn numbers(state: &[Value]) -> [f64; 6] {
    std::array::from_fn(|at| state[at].float().unwrap_or_default())
}

#[inline]
fn add_value([n, mean, m2, m3, m4, _]: &mut [f64; 6], x: f64) {
    *n += 1.0;
    let delta = x - *mean;
    let step = delta / *n;
    let (delta2, step2) = (delta * delta, step * step);
    *mean += step;
    *m2 += delta * (delta - step);
    *m3 = *m3 - 3.0 * step * *m2 + delta * (delta2 - step2);
    *m4 = *m4 - 4.0 * step * *m3 - 6.0 * step2 * *m2 + delta * (delta * delta2 - step * step2);
}

fn merge_moments(state: &mut [f64; 6], [b, mean_b, m2_b, m3_b, m4_b, _]: [f64; 6]) {
    let [a, mean, m2, m3, m4, _] = *state;
    let delta = mean_b - mean;
    let step = if a + b == 0.0 { 0.0 } else { delta / (a + b) };
    let skew = m3 + m3_b + step * step * delta * a * b * (a - b) + 3.0 * step * (a * m2_b - b * m2);
    let peak = m4
        + m4_b
        + step * step * step * delta * a * b * (a * a - a * b + b * b)
        + 6.0 * step * step * (a * a * m2_b + b * b * m2)
        + 4.0 * step * (a * m3_b - b * m3);
    *state = [a + b, mean + step * b, m2 + m2_b + delta * step * a * b, skew, peak, 0.0];
}

#[inline]
fn add_pair([n, mean_x, mean_y, xy, xx, yy]: &mut [f64; 6], x: f64, y: f64) {
    *n += 1.0;
    let (dx, dy) = (x - *mean_x, y - *mean_y);
    *mean_x += dx / *n;
    *mean_y += dy / *n;
    *xy += dx * (y - *mean_y);
    *xx += dx * (x - *mean_x);
    *yy += dy * (y - *mean_y);
}

fn merge_pairs(state: &mut [f64; 6], [b, x_b, y_b, xy_b, xx_b, yy_b]: [f64; 6]) {
    let [a, x, y, xy, xx, yy] = *state;
    let (dx, dy) = (x_b - x, y_b - y);
    let (step_x, step_y) = if a + b == 0.0 { (0.0, 0.0) } else { (dx / (a + b), dy / (a + b)) };
    *state = [
        a + b,
        x + step_x * b,
        y + step_y * b,
        xy + xy_b + dx * step_y * a * b,
        xx + xx_b + dx * step_x * a * b,
        yy + yy_b + dy * step_y * a * b,
    ];
}
