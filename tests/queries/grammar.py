"""The operations that expressions are made of, as templates by the kind of their result.

`{kind}` is a hole for an expression, `{T}` one kind throughout a template, and `<a|b>` a choice.
A mark in front says that the operation can fail: `!` in one way, `?` in several. A single mark
holds in ANSI mode only, a double one in both modes.
"""

# The columns and literals of each kind.
LEAVES = {
    "small": ("n g", ["0", "1", "2", "-1", "3", "-2"]),
    "int": ("b h i i n", ["0", "1", "-1", "7Y", "10S", "2147483647"]),
    "long": ("l", ["0L", "-1L", "3L", "9223372036854775807L"]),
    "decimal": ("m m w", ["0.0", "1.5", "-0.001", "100BD", "12345678901234567890.123"]),
    "float": ("f d d r", ["0D", "0.1D", "-2.5F", "1e10"]),
    "bool": ("p", ["true", "false"]),
    "text": ("s s s sn", ["''", "'a'", "'b'", "' '", "','", "'é'", "'abc'"]),
    "numeral": ("sn", ["'1'", "'2.5'"]),
    "datetext": ("sd", ["'2020-03-08'", "'2020-11-01 01:30:00'"]),
    "binary": ("x", ["X'61'"]),
    "date": ("dt", ["DATE '2020-01-31'", "DATE '1970-01-01'"]),
    "instant": ("ts", ["TIMESTAMP '2020-03-08 01:59:59.5'"]),
    "local": ("tn", ["TIMESTAMP_NTZ '2000-01-01 12:00:00'"]),
    "ints": ("ai", ["array(1, 2)"]),
    "texts": ("az", ["array('a', 'b')"]),
    "doubles": ("ad", ["array(1D)"]),
    "map": ("mp", ["map('z', 9)"]),
    "struct": ("st", ["named_struct('a', 1, 'z', 'x')"]),
}

# Kinds that stand for any of several.
UNIONS = {
    "whole": "int int long",
    "number": "int int long decimal decimal float float",
    "timestamp": "instant instant local",
    "time": "date instant local",
    "array": "ints ints texts doubles",
    "atom": "number number number text text bool time binary",
    "ordered": "atom atom atom atom atom array struct",
    "any": "ordered ordered ordered ordered ordered ordered ordered map",
}

# What `{T}` may be: kinds whose members can be compared with each other.
COMPARABLE = "number number number text text bool date timestamp binary ints texts struct".split()

# These give the kind of their branches, and evaluate only the branch that they take.
CONDITIONALS = [
    "CASE WHEN {bool} THEN {T} ELSE {T} END",
    "CASE WHEN {bool} THEN {T} WHEN {bool} THEN {T} END",
    "CASE {small} WHEN 1 THEN {T} WHEN 2 THEN NULL ELSE {T} END",
    "if({bool}, {T}, {T})",
    "<coalesce|nvl|ifnull>({T}, {T})",
    "coalesce(NULL, {T}, {T})",
    "nvl2({atom}, {T}, {T})",
]

_WHOLE = "<TINYINT|SMALLINT|INT>"
_DECIMAL = "DECIMAL(<5,2|10,0|18,6|38,0|38,20|3,3>)"
_ZONE = "'<UTC|Asia/Kolkata|America/New_York|+02:00>'"
_UNIT = "<YEAR|QUARTER|MONTH|WEEK|DAY|HOUR|MINUTE|SECOND>"
_PATTERN = r"'<a|^a|[a-c]+|\\d+|\\s|\\w+$|(?i)A|.|b*|\\p[L]|(a)(b)?|,>'".replace("[L]", "{{L}}")
_FORMAT = "'<yyyy-MM-dd|dd/MM/yyyy|yyyyMMdd|yyyy-MM-dd HH:mm:ss>'"

_TEMPLATES = {
    "small": """
        pmod({int}, 4)
        <length|char_length>(left({text}, 5))
    """,
    "int": f"""
        ! ({{int}} <+|-|*> {{int}})
        ! ({{int}} % {{int}})
        ! pmod({{int}}, {{int}})
        ! (- {{int}})
        ! abs({{int}})
        try_<add|subtract|multiply|mod>({{int}}, {{int}})
        ({{int}} <&|^|OR_BITS> {{int}})
        (~ {{int}})
        <shiftleft|shiftright|shiftrightunsigned>({{int}}, <0|1|31|33|-1>)
        bit_count({{whole}})
        ? <round|bround>({{int}}, <0|1|-1|-2>)
        ! CAST({{number}} AS {_WHOLE})
        ! CAST({{numeral}} AS {_WHOLE})
        ! CAST({{instant}} AS {_WHOLE})
        CAST({{bool}} AS {_WHOLE})
        TRY_CAST({{number}} AS {_WHOLE})
        TRY_CAST({{text}} AS {_WHOLE})
        <length|octet_length|bit_length|ascii>({{text}})
        length({{binary}})
        instr({{text}}, {{text}})
        locate({{text}}, {{text}}, {{small}})
        levenshtein({{text}}, {{text}})
        find_in_set({{text}}, {{text}})
        <regexp_count|regexp_instr>({{text}}, {_PATTERN})
        <year|quarter|month|day|dayofweek|weekday|dayofyear|weekofyear>({{time}})
        <hour|minute|second>({{timestamp}})
        extract(<YEAR|YEAROFWEEK|MONTH|WEEK|DOW|DOW_ISO|DOY|HOUR> FROM {{timestamp}})
        datediff({{time}}, {{time}})
        unix_date({{date}})
        <size|cardinality|array_size>({{array}})
        size({{map}})
        <array_min|array_max>({{ints}})
        ! {{ints}}[{{small}}]
        get({{ints}}, {{small}})
        ?? element_at({{ints}}, {{small}})
        !! try_element_at({{ints}}, {{small}})
        element_at({{map}}, {{text}})
        {{map}}[{{text}}]
        {{struct}}.a
        hash({{ordered}})
        hash({{atom}}, {{atom}})
        ! aggregate({{ints}}, 0, (acc, e) -> acc + e)
    """,
    "long": """
        ! ({long} <+|-|*> {whole})
        ! ({whole} % {long})
        ? ({whole} div {whole})
        ? ({decimal} div {decimal})
        ! (- {long})
        ! abs({long})
        try_<add|subtract|multiply|mod>({long}, {whole})
        ({long} <&|^|OR_BITS> {whole})
        <shiftleft|shiftright|shiftrightunsigned>({long}, <0|1|63|65|-1>)
        ! <ceil|floor>({float})
        <ceil|floor>({whole})
        factorial({int})
        ! CAST({number} AS BIGINT)
        ! CAST({numeral} AS BIGINT)
        CAST({instant} AS BIGINT)
        TRY_CAST({number} AS BIGINT)
        TRY_CAST({text} AS BIGINT)
        <unix_seconds|unix_millis|unix_micros>({instant})
        unix_timestamp({time})
        timestampdiff(UNIT, {timestamp}, {timestamp})
        array_position({ints}, {int})
        xxhash64({ordered})
        crc32({binary})
        width_bucket({float}, <0|10>, <5|-3>, {small})
    """.replace("UNIT", _UNIT),
    "decimal": f"""
        ! ({{decimal}} <+|-|*> {{decimal}})
        ! ({{decimal}} <+|-|*> {{whole}})
        ? ({{decimal}} </|%> {{decimal}})
        ? ({{whole}} </|%> {{decimal}})
        ? ({{decimal}} / {{whole}})
        ? pmod({{decimal}}, {{decimal}})
        try_<add|subtract|multiply|divide|mod>({{decimal}}, {{decimal}})
        !! (- {{decimal}})
        !! abs({{decimal}})
        !! <round|bround>({{decimal}}, <0|1|3|-1|-3>)
        !! <ceil|floor>({{decimal}}, <0|1|-1>)
        <ceil|floor>({{decimal}})
        ? CAST({{number}} AS {_DECIMAL})
        ? CAST({{numeral}} AS {_DECIMAL})
        TRY_CAST({{number}} AS {_DECIMAL})
        TRY_CAST({{text}} AS {_DECIMAL})
        extract(SECOND FROM {{timestamp}})
    """,
    "float": """
        ({float} <+|-|*> {number})
        ! ({float} </|%> {number})
        ! ({whole} / {whole})
        ! pmod({float}, {float})
        try_divide({number}, {float})
        (- {float})
        abs({float})
        <sqrt|rint|signum>({number})
        <round|bround>({float}, <0|1|2|-1>)
        nanvl({float}, {float})
        CAST({number} AS <FLOAT|DOUBLE>)
        CAST({instant} AS DOUBLE)
        ! CAST({numeral} AS <FLOAT|DOUBLE>)
        TRY_CAST({text} AS <FLOAT|DOUBLE>)
        <array_min|array_max>({doubles})
        months_between({time}, {time})
    """,
    "bool": f"""
        ({{T}} <=|!=|LT|LT=|GT|GT=|LT=GT> {{T}})
        ({{number}} <=|LT|GT=> {{number}})
        ({{time}} <=|LT|GT=> {{time}})
        ! ({{numeral}} <=|LT|GT=> {{number}})
        ! ({{datetext}} <=|LT|GT=> {{time}})
        ({{T}} IS <|NOT >DISTINCT FROM {{T}})
        ({{T}} <|NOT >BETWEEN {{T}} AND {{T}})
        ({{T}} <|NOT >IN ({{T}}, {{T}}<|, NULL>))
        ({{any}} IS <|NOT >NULL)
        ({{bool}} <AND|OR> {{bool}})
        (NOT {{bool}})
        ({{bool}} IS <TRUE|NOT FALSE>)
        isnan({{float}})
        CAST({{number}} AS BOOLEAN)
        ! CAST({{numeral}} AS BOOLEAN)
        TRY_CAST({{text}} AS BOOLEAN)
        ({{text}} <LIKE|ILIKE|NOT LIKE> '<a%|%b%|_|%|x_y|%É%|50\\\\%%|%\\\\_%|>')
        ({{text}} RLIKE {_PATTERN})
        <contains|startswith|endswith>({{text}}, {{text}})
        array_contains({{ints}}, {{int}})
        array_contains({{texts}}, {{text}})
        array_contains({{doubles}}, {{float}})
        arrays_overlap({{ints}}, {{ints}})
        map_contains_key({{map}}, {{text}})
        <exists|forall>({{ints}}, e -> e > {{small}})
    """,
    "text": f"""
        CAST({{any}} AS STRING)
        CAST({{number}} AS STRING)
        CAST({{time}} AS STRING)
        <upper|lower|initcap|reverse|soundex>({{text}})
        <trim|ltrim|rtrim>({{text}})
        trim(<BOTH|LEADING|TRAILING> {{text}} FROM {{text}})
        concat({{text}}, {{atom}})
        ({{text}} || {{text}})
        concat_ws({{text}}, {{text}}, {{texts}})
        <substring|substr>({{text}}, {{int}}, {{int}})
        substring({{text}}, {{small}})
        <left|right|repeat>({{text}}, {{small}})
        <lpad|rpad>({{text}}, {{small}}, {{text}})
        <replace|translate>({{text}}, {{text}}, {{text}})
        substring_index({{text}}, {{text}}, {{small}})
        !! split_part({{text}}, {{text}}, {{small}})
        overlay({{text}}, {{text}}, {{small}})
        regexp_replace({{text}}, {_PATTERN}, '<|-|[$0]>')
        regexp_extract({{text}}, {_PATTERN}, 0)
        regexp_substr({{text}}, {_PATTERN})
        <md5|sha1|base64|hex>({{text}})
        <md5|base64|hex>({{binary}})
        sha2({{text}}, <256|512>)
        <hex|bin|chr>({{whole}})
        ! conv({{numeral}}, <10|16>, <2|16|-10>)
        format_number({{number}}, <0|2>)
        format_string('<%d|%5d|%05d|%,d|%x|%s>', {{whole}})
        format_string('<%.2f|%10.3f|%e|%s>', {{float}})
        ! elt({{small}}, {{text}}, {{text}})
        date_format({{time}}, '<yyyy-MM-dd|d MMM yy|EEEE, MMMM d|HH:mm:ss.SSS|h:mm a|D Q|XXX>')
        from_unixtime({{int}})
        <dayname|monthname>({{date}})
        array_join({{texts}}, {{text}}<|, '?'>)
        <array_min|array_max>({{texts}})
        {{struct}}.z
        to_json(named_struct('v', {{any}}))
        get_json_object(to_json({{struct}}), '<$.a|$.z|$|$.q>')
        typeof({{any}})
        url_encode({{text}})
    """,
    "binary": """
        CAST({text} AS BINARY)
        encode({text}, '<UTF-8|UTF-16BE>')
        unhex({numeral})
        concat({binary}, {binary})
        substring({binary}, {small}, {small})
    """,
    "date": f"""
        CAST({{timestamp}} AS DATE)
        ! CAST({{datetext}} AS DATE)
        TRY_CAST({{datetext}} AS DATE)
        ! to_date({{datetext}})
        ?? to_date({{datetext}}, {_FORMAT})
        <date_add|date_sub|add_months>({{date}}, {{small}})
        ({{date}} <+|-> {{small}})
        ({{date}} <+|-> INTERVAL <1 MONTH|13 MONTHS|1 YEAR|30 DAYS>)
        last_day({{time}})
        next_day({{date}}, '<Mon|friday|SU>')
        trunc({{date}}, '<year|MM|week|quarter|day>')
        ! make_date(<2023|2024>, {{small}}, <1|29|31>)
    """,
    "instant": f"""
        CAST({{time}} AS TIMESTAMP)
        CAST({{int}} AS TIMESTAMP)
        ! CAST({{datetext}} AS TIMESTAMP)
        TRY_CAST({{datetext}} AS TIMESTAMP)
        ?? to_timestamp({{datetext}}, {_FORMAT})
        try_to_timestamp({{datetext}})
        <timestamp_seconds|timestamp_millis|timestamp_micros>({{int}})
        date_trunc('{_UNIT}', {{time}})
        ({{instant}} <+|-> INTERVAL <1 MONTH|1 DAY|25 HOURS|90 MINUTES|0.5 SECONDS>)
        timestampadd({_UNIT}, {{small}}, {{instant}})
        <from_utc_timestamp|to_utc_timestamp>({{instant}}, {_ZONE})
    """,
    "local": f"""
        CAST({{time}} AS TIMESTAMP_NTZ)
        TRY_CAST({{datetext}} AS TIMESTAMP_NTZ)
        ({{local}} <+|-> INTERVAL <1 MONTH|1 DAY|25 HOURS>)
        convert_timezone({_ZONE}, {_ZONE}, {{local}})
    """,
    "ints": """
        array({small}, {int})
        <array_distinct|array_compact|reverse|sort_array|array_sort>({ints})
        sort_array({ints}, false)
        <array_union|array_intersect|array_except|concat>({ints}, {ints})
        <array_append|array_prepend|array_remove>({ints}, {small})
        !! array_insert({ints}, {small}, {small})
        ?? slice({ints}, {small}, {small})
        array_repeat({small}, {small})
        sequence({small}, {small})
        flatten(array({ints}, {ints}))
        map_values({map})
        filter({ints}, e -> e > {small})
        transform({ints}, (e, k) -> e % 5 + k)
        zip_with({ints}, {ints}, (e, o) -> coalesce(e, o))
        ! CAST({texts} AS ARRAY<INT>)
    """.replace("ARRAY<INT>", "ARRAYLTINTGT"),
    "texts": f"""
        array({{text}}, {{text}})
        split({{text}}, {_PATTERN}<|, 2>)
        regexp_extract_all({{text}}, {_PATTERN}, 0)
        <array_distinct|sort_array|array_sort>({{texts}})
        <array_union|array_intersect|array_except>({{texts}}, {{texts}})
        map_keys({{map}})
        transform({{texts}}, e -> upper(e))
        CAST({{array}} AS ARRAYLTSTRINGGT)
    """,
    "doubles": """
        array(1D, {number})
        <array_distinct|sort_array|array_sort>({doubles})
        <array_union|array_intersect|array_except>({doubles}, {doubles})
    """,
    "map": """
        ?? map({text}, {small}, {text}, {small})
        !! map_concat({map}, {map})
        ?? map_from_arrays({texts}, {ints})
        map_from_entries(map_entries({map}))
        map_filter({map}, (k, e) -> e > {small})
        transform_values({map}, (k, e) -> length(k))
    """,
    "struct": """
        named_struct('a', {small}, 'z', {text})
    """,
    # Never an argument: the last bit of an inexact result would be magnified, or there is no kind.
    "result": """
        <sin|cos|tan|asin|acos|atan|cot>({number})
        <sinh|cosh|tanh|exp|expm1|cbrt|degrees|radians>({number})
        <ln|log10|log2|log1p>({number})
        <pow|atan2|hypot|log>({number}, {number})
        ({time} - {time})
        <greatest|least>({T}, {T}, {T})
        nullif({T}, {T})
        array({T}, {T})
        struct({any}, {any})
        arrays_zip({ints}, {texts})
        map_entries({map})
        ? ({numeral} <+|-|*|/> {number})
        ? coalesce({numeral}, {number})
    """,
}

TEMPLATES = {
    kind: [line.strip() for line in text.strip().splitlines()] for kind, text in _TEMPLATES.items()
}

# Characters that a template can't hold, because they mark choices.
ESCAPES = {"LT": "<", "GT": ">", "OR_BITS": "|"}

# Operands of any kind, to try implicit casts and the errors for those that are refused.
LOOSELY_TYPED = [
    "({any} <+|*|/|=|LT|AND|&> {any})",
    "<abs|upper|length|year|size|sqrt|reverse|isnan>({any})",
    "<coalesce|greatest|array|concat|date_add|array_contains>({any}, {any})",
    "CAST({any} AS <INT|DOUBLE|BOOLEAN|DATE|TIMESTAMP|BINARY|DECIMAL(10,2)>)",
    "if({any}, 1, 2)",
    "<abs|upper|nvl|substring>({any}, {any}, {any}, {any})",
]

# Aggregates whose answer doesn't depend on the order of the rows. `{exact}` can be summed in any
# order, and `{plain}` is also small enough for the moments to be well conditioned.
AGGREGATES = [
    "count({any})",
    "count(*)",
    "count_if({bool})",
    "<min|max>({ordered})",
    "<min|max>({number})",
    "<sum|avg>({exact})",
    "<sum|avg|try_sum|try_avg>({exact})",
    "<bool_and|bool_or>({bool})",
    "<bit_and|bit_or|bit_xor>({whole})",
    "<stddev|stddev_pop|variance|var_pop>({plain})",
]
GROUP_AGGREGATES = [
    *AGGREGATES,
    "count(DISTINCT {ordered})",
    "count(DISTINCT {atom}, {atom})",
    "<sum|avg>(DISTINCT {exact})",
    "sum({exact}) FILTER (WHERE {bool})",
    "<sum|try_sum>(CASE WHEN l GT 0 THEN l END)",
    "<sum|avg|try_sum>(CASE WHEN w GT 0 THEN w END)",
    "<sum|avg>(CASE WHEN abs(w) LT 1e12 THEN w END)",
    "<sum|avg>(CASE WHEN abs(d) LT 3 AND d * 2 = rint(d * 2) OR abs(d) GT 1e308 * 9 THEN d END)",
    "<max_by|min_by>({any}, id)",
    "sort_array(collect_list({atom}))",
    "sort_array(collect_set(<i|s|m|dt|p>))",
    "median({plain})",
    "percentile({plain}, <0|0.25|0.9>)",
    "percentile_approx({plain}, <0|0.5|0.9>)",
]
SUMMANDS = {"exact": "b h i n r m".split(), "plain": "b n r".split()}
