//! Turns a closure over one row into a kernel.
//!
//! `rows!(|text: &str, count: i64| ...)` gives null where an argument is null, unless it is taken as
//! an `Option` of something. The body may use `?`, and gives a value or an `Option` of one.

use std::borrow::Cow;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, LargeBinaryArray, LargeStringArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{DataType as Stored, *};

use super::Call;
use crate::base::{Builder, Result, Value, array_of_words};

/// Opens a reader for each argument, and makes a closure that runs `$body` on a row with no null.
macro_rules! over_rows {
    ($args:ident, |$($arg:ident: $kind:ty),*| |$state:ident: $held:ty| $skip:expr, $body:expr) => {{
        #[allow(unused)]
        let mut rest = (0..).map(|at| $args.get(at..).unwrap_or_default());
        $(let $arg = <$kind as $crate::functions::rows::Arg>::open(rest.next().unwrap_or_default());)*
        #[inline(always)]
        move |$state: $held, _row: usize| -> $crate::base::Result<bool> {
            $(let Some($arg) = <$kind as $crate::functions::rows::Arg>::read(&$arg, _row) else { return Ok($skip) };)*
            $body;
            Ok(true)
        }
    }};
}

macro_rules! rows {
    (|| $body:expr) => { rows!(_call, | | $body) };
    (|$($arg:ident: $kind:ty),*| $body:expr) => { rows!(_call, |$($arg: $kind),*| $body) };
    ($call:ident, || $body:expr) => { rows!($call, | | $body) };
    ($call:ident, |$($arg:ident: $kind:ty),*| $body:expr) => {
        |$call: &$crate::functions::Call, args: &[arrow::array::ArrayRef]| {
            let each = over_rows!(args, |$($arg: $kind),*| |out: &mut Option<_>| false, *out = Some($body));
            $crate::functions::rows::fill($call, args, each)
        }
    };
}

pub fn row_count(args: &[ArrayRef]) -> usize {
    args.iter().map(|arg| arg.len()).max().unwrap_or(1)
}

/// `each` sets a row's value, or leaves it null.
#[inline(always)]
pub fn fill<O: Output>(
    call: &Call,
    args: &[ArrayRef],
    mut each: impl FnMut(&mut Option<O>, usize) -> Result<bool>,
) -> Result<ArrayRef> {
    let rows = row_count(args);
    let mut value_of = |row: usize| {
        let mut value = None;
        match each(&mut value, row) {
            Err(error) if !call.forgives(&error) => Err(error),
            _ => Ok(value),
        }
    };
    if !O::IS_WORD {
        let mut out = Builder::new(&call.result, rows);
        for row in 0..rows {
            Output::push(value_of(row)?, &mut out);
        }
        return Ok(out.finish());
    }
    let (mut words, mut absent) = (vec![0; rows], Vec::new());
    for (row, slot) in words.iter_mut().enumerate() {
        match value_of(row)?.word() {
            Some(word) => *slot = word,
            None => Vec::push(&mut absent, row),
        }
    }
    Ok(array_of_words(words, &absent, &call.result))
}

pub trait Arg<'a>: Sized {
    type Reader;

    /// `args` starts at this argument.
    fn open(args: &'a [ArrayRef]) -> Self::Reader;

    fn read(reader: &Self::Reader, row: usize) -> Option<Self>;
}

pub struct Column<'a, V> {
    values: V,
    nulls: Option<&'a NullBuffer>,
    /// Zero for a constant, so that every row reads the first value.
    mask: usize,
}

macro_rules! arg {
    ($kind:ty, $values:ty, |$array:ident| $open:expr, |$held:ident, $row:ident| $read:expr) => {
        impl<'a> Arg<'a> for $kind {
            type Reader = Column<'a, $values>;

            fn open(args: &'a [ArrayRef]) -> Self::Reader {
                let $array = &args[0];
                Column { values: $open, nulls: $array.nulls(), mask: if $array.len() == 1 { 0 } else { usize::MAX } }
            }

            #[inline(always)]
            fn read(reader: &Self::Reader, row: usize) -> Option<Self> {
                let ($held, $row) = (&reader.values, row & reader.mask);
                if reader.nulls.is_some_and(|nulls| nulls.is_null($row)) { None } else { Some($read) }
            }
        }
    };
}

pub enum Numbers<'a> {
    Byte(&'a [i8]),
    Short(&'a [i16]),
    Int(&'a [i32]),
    Long(&'a [i64]),
    Float(&'a [f32]),
    Double(&'a [f64]),
    Decimal(&'a [i128]),
}

fn numbers(array: &ArrayRef) -> Numbers<'_> {
    match array.data_type() {
        Stored::Int8 => Numbers::Byte(array.as_primitive::<Int8Type>().values()),
        Stored::Int16 => Numbers::Short(array.as_primitive::<Int16Type>().values()),
        Stored::Int32 => Numbers::Int(array.as_primitive::<Int32Type>().values()),
        Stored::Int64 => Numbers::Long(array.as_primitive::<Int64Type>().values()),
        Stored::Float32 => Numbers::Float(array.as_primitive::<Float32Type>().values()),
        Stored::Float64 => Numbers::Double(array.as_primitive::<Float64Type>().values()),
        _ => Numbers::Decimal(array.as_primitive::<Decimal128Type>().values()),
    }
}

macro_rules! number_arg {
    ($($kind:ty),*) => {$(
        arg!($kind, Numbers<'a>, |array| numbers(array), |values, row| match values {
            Numbers::Byte(values) => values[row] as _,
            Numbers::Short(values) => values[row] as _,
            Numbers::Int(values) => values[row] as _,
            Numbers::Long(values) => values[row] as _,
            Numbers::Float(values) => values[row] as _,
            Numbers::Double(values) => values[row] as _,
            Numbers::Decimal(values) => values[row] as _,
        });
    )*};
}

number_arg!(i64, f64, i128);
arg!(bool, &'a BooleanArray, |array| array.as_boolean(), |values, row| values.value(row));
arg!(&'a str, &'a LargeStringArray, |array| array.as_string(), |values, row| values.value(row));
arg!(&'a [u8], &'a LargeBinaryArray, |array| array.as_binary(), |values, row| values.value(row));
arg!(Value, &'a dyn Array, |array| array.as_ref(), |values, row| Value::at(*values, row));
arg!(Vec<Value>, &'a dyn Array, |array| array.as_ref(), |values, row| Value::at(*values, row).into_items());
arg!((), (), |array| (), |_values, row| ());

/// Null, or an optional argument that was left out.
impl<'a, T: Arg<'a>> Arg<'a> for Option<T> {
    type Reader = Option<T::Reader>;

    fn open(args: &'a [ArrayRef]) -> Self::Reader {
        (!args.is_empty()).then(|| T::open(args))
    }

    #[inline(always)]
    fn read(reader: &Self::Reader, row: usize) -> Option<Self> {
        Some(reader.as_ref().and_then(|reader| T::read(reader, row)))
    }
}

/// An optional argument that gives null if it is given and null.
pub struct Given<T>(pub Option<T>);

impl<'a, T: Arg<'a>> Arg<'a> for Given<T> {
    type Reader = Option<T::Reader>;

    fn open(args: &'a [ArrayRef]) -> Self::Reader {
        Option::<T>::open(args)
    }

    fn read(reader: &Self::Reader, row: usize) -> Option<Self> {
        reader.as_ref().map_or(Some(Given(None)), |reader| T::read(reader, row).map(|value| Given(Some(value))))
    }
}

/// All the remaining arguments, nulls included.
pub struct Rest(pub Vec<Value>);

impl<'a> Arg<'a> for Rest {
    type Reader = &'a [ArrayRef];

    fn open(args: &'a [ArrayRef]) -> Self::Reader {
        args
    }

    fn read(args: &Self::Reader, row: usize) -> Option<Self> {
        Some(Rest(args.iter().map(|arg| Value::at(arg, row)).collect()))
    }
}

/// All the remaining arguments, which are text. A null among them gives null.
pub struct Texts<'a>(&'a [ArrayRef], usize);

impl<'a> Arg<'a> for Texts<'a> {
    type Reader = &'a [ArrayRef];

    fn open(args: &'a [ArrayRef]) -> Self::Reader {
        args
    }

    fn read(args: &Self::Reader, row: usize) -> Option<Self> {
        args.iter().all(|arg| arg.is_valid(row.min(arg.len() - 1))).then_some(Texts(args, row))
    }
}

impl Output for Texts<'_> {
    fn push(self, out: &mut Builder) {
        out.push_joined(self.0.iter().map(|arg| arg.as_string::<i64>().value(self.1.min(arg.len() - 1))));
    }
}

pub trait Output: Sized {
    /// Whether it is a flag, an integer or a float, and so has a [`Output::word`].
    const IS_WORD: bool = false;

    fn push(self, out: &mut Builder);

    /// `None` for null.
    fn word(self) -> Option<i64> {
        None
    }
}

macro_rules! output {
    ($($kind:ty => |$value:ident, $out:ident| $push:expr $(, word $word:expr)?;)*) => {$(
        impl Output for $kind {
            #[inline(always)]
            fn push(self, $out: &mut Builder) {
                let $value = self;
                $push
            }

            $(
                const IS_WORD: bool = true;

                #[inline(always)]
                fn word(self) -> Option<i64> {
                    let $value = self;
                    Some($word)
                }
            )?
        }
    )*};
}

output! {
    bool => |flag, out| out.push(&Value::Bool(flag)), word flag.into();
    i64 => |number, out| out.push(&Value::Int(number)), word number;
    i32 => |number, out| out.push(&Value::Int(number.into())), word number.into();
    usize => |number, out| out.push(&Value::Int(number as i64)), word number as i64;
    f64 => |number, out| out.push(&Value::Float(number)), word number.to_bits() as i64;
    i128 => |number, out| out.push(&Value::Decimal(number));
    &str => |text, out| out.push_text(text);
    String => |text, out| out.push_text(&text);
    Cow<'_, str> => |text, out| out.push_text(&text);
    Vec<u8> => |bytes, out| out.push(&Value::Bytes(bytes));
    Vec<Value> => |items, out| out.push(&Value::List(items));
    Value => |value, out| out.push(&value);
}

impl<T: Output> Output for Option<T> {
    const IS_WORD: bool = T::IS_WORD;

    #[inline(always)]
    fn push(self, out: &mut Builder) {
        match self {
            Some(value) => value.push(out),
            None => out.push_null(),
        }
    }

    #[inline(always)]
    fn word(self) -> Option<i64> {
        self?.word()
    }
}
