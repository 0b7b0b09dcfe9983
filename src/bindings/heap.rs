//! Compiled programs, and Python values in and out of their memory.

use hashbrown::{HashMap, HashSet};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PySet, PyString, PyTuple};

use super::table::PyTable;
use crate::base::{Batch, DataType, Error, Field, deep};
use crate::jit::twister::{self, Twister, WORDS};
use crate::jit::{Dictionary, Heap, Instruction, Item, MAX_NESTING, Program, Tag, View, codec, columns, portable_hash};
use crate::runtime::catch_panic;
use crate::storage::Table;

type Pair = (i64, i64);

fn item((tag, bits): Pair) -> Item {
    Item { tag, bits }
}

fn pair(item: Item) -> Pair {
    (item.tag, item.bits)
}

fn misuse() -> PyErr {
    Error::internal("the compiler passed a value of the wrong kind").into()
}

/// `seen` has the addresses of the mutable objects so far, if none may occur twice.
fn pack(heap: &mut Heap, object: &Bound<'_, PyAny>, seen: &mut Option<HashSet<usize>>, depth: usize) -> Option<Item> {
    if object.is_exact_instance_of::<PyInt>() {
        return object.extract().ok().map(Item::int);
    } else if let Ok(number) = object.cast_exact::<PyFloat>() {
        return Some(Item::float(number.value()));
    } else if let Ok(text) = object.cast_exact::<PyString>() {
        return heap.text(text.to_str().ok()?);
    } else if let Ok(flag) = object.cast_exact::<PyBool>() {
        return Some(Item::bool(flag.is_true()));
    } else if object.is_none() || depth > MAX_NESTING {
        return object.is_none().then_some(Item::NONE);
    } else if let Ok(items) = object.cast_exact::<PyTuple>() {
        return heap.collect(Tag::TUPLE, items.iter(), |heap, item| pack(heap, &item, seen, depth + 1));
    }
    seen.as_mut().is_none_or(|seen| seen.insert(object.as_ptr() as usize)).then_some(())?;
    if let Ok(items) = object.cast_exact::<PyList>() {
        return heap.collect(Tag::LIST, items.iter(), |heap, item| pack(heap, &item, seen, depth + 1));
    }
    // A frozenset would come back as a set, so only a constant may be one.
    let is_set = object.is_exact_instance_of::<PySet>() || depth == 0 && object.is_exact_instance_of::<PyFrozenSet>();
    let dict = if is_set { None } else { Some(object.cast_exact::<PyDict>().ok()?) };
    let table = Dictionary::create(heap, if is_set { Tag::SET } else { Tag::DICT })?;
    for key in object.try_iter().ok()? {
        let key = key.ok()?;
        let value = dict.map_or(Some(Item::NONE), |dict| pack(heap, &dict.get_item(&key).ok()??, seen, depth + 1))?;
        let key = pack(heap, &key, seen, depth + 1)?;
        *table.as_dictionary()?.entry(heap, key)? = value;
    }
    Some(table)
}

/// `made` has the object for each mutable value so far, by its address.
fn unpack<'py>(py: Python<'py>, item: Item, made: &mut HashMap<i64, Bound<'py, PyAny>>) -> PyResult<Bound<'py, PyAny>> {
    let object = match item.view() {
        View::None => return Ok(py.None().into_bound(py)),
        View::Bool(flag) => return flag.into_bound_py_any(py),
        View::Int(number) => return number.into_bound_py_any(py),
        View::Float(number) => return number.into_bound_py_any(py),
        View::Str(text) => return text.into_bound_py_any(py),
        View::Tuple(items) => {
            return deep(|| {
                Ok(PyTuple::new(py, items.iter().map(|item| unpack(py, *item, made)).collect::<PyResult<Vec<_>>>()?)?
                    .into_any())
            });
        }
        _ if let Some(known) = made.get(&item.bits) => return Ok(known.clone()),
        View::List(_) => PyList::empty(py).into_any(),
        View::Dict(_) => PyDict::new(py).into_any(),
        View::Set(_) => PySet::empty(py)?.into_any(),
        View::Other => return Err(misuse()),
    };
    made.insert(item.bits, object.clone());
    let mut inner =
        |item: Item| if item.tag < Tag::TUPLE { unpack(py, item, made) } else { deep(|| unpack(py, item, made)) };
    match item.view() {
        View::List(items) => object
            .cast::<PyList>()
            .map_err(PyErr::from)
            .and_then(|list| items.iter().try_for_each(|item| list.append(inner(*item)?)))?,
        View::Set(table) => {
            table.entries().iter().try_for_each(|[key, _]| object.cast::<PySet>()?.add(inner(*key)?))?
        }
        View::Dict(table) => table
            .entries()
            .iter()
            .filter(|[_, value]| value.tag != Tag::UNSET)
            .try_for_each(|[key, value]| object.set_item(inner(*key)?, inner(*value)?))?,
        _ => {}
    }
    Ok(object)
}

#[pyclass(name = "Heap", module = "firesteel._core")]
pub struct PyHeap(Heap);

#[pymethods]
impl PyHeap {
    #[new]
    fn new(limit: usize) -> Self {
        PyHeap(Heap::new(limit))
    }

    #[getter]
    fn size(&self) -> usize {
        self.0.size()
    }

    fn clear(&mut self) {
        self.0.release(0);
    }

    fn pack(&mut self, value: &Bound<'_, PyAny>) -> Option<Pair> {
        pack(&mut self.0, value, &mut None, 0).map(pair)
    }

    fn pack_tree(&mut self, value: &Bound<'_, PyAny>) -> Option<Pair> {
        pack(&mut self.0, value, &mut Some(HashSet::new()), 0).map(pair)
    }

    fn unpack<'py>(&self, py: Python<'py>, value: Pair) -> PyResult<Bound<'py, PyAny>> {
        unpack(py, item(value), &mut HashMap::new())
    }

    fn copy(&mut self, value: Pair) -> Option<Pair> {
        let mut bytes = Vec::new();
        codec::dump(&mut bytes, item(value), 0).and_then(|()| self.load(&bytes))
    }

    fn dump<'py>(&self, py: Python<'py>, value: Pair) -> Option<Bound<'py, PyBytes>> {
        let mut bytes = Vec::new();
        codec::dump(&mut bytes, item(value), 0).map(|()| PyBytes::new(py, &bytes))
    }

    fn load(&mut self, mut dumped: &[u8]) -> Option<Pair> {
        codec::load(&mut self.0, &mut dumped).map(pair)
    }

    fn dump_buckets<'py>(
        &self,
        py: Python<'py>,
        table: Pair,
        count: usize,
    ) -> Option<Vec<Option<Bound<'py, PyBytes>>>> {
        let mut buckets = vec![Vec::new(); count];
        for entry in item(table).as_dictionary()?.entries().iter().filter(|[_, value]| value.tag != Tag::UNSET) {
            buckets[portable_hash(entry[0])?.checked_rem_euclid(count as i64)? as usize].push(entry);
        }
        buckets
            .iter()
            .map(|pairs| {
                if pairs.is_empty() {
                    Some(None)
                } else {
                    codec::dump_pairs(pairs).map(|bytes| Some(PyBytes::new(py, &bytes)))
                }
            })
            .collect()
    }

    #[allow(clippy::wrong_self_convention, reason = "it is the heap that takes from the column")]
    fn from_column(&mut self, table: &PyTable, index: usize) -> PyResult<Option<Pair>> {
        Ok(columns::from_column(&mut self.0, &table.whole_column(index)?, &table.field(index)?.data_type).map(pair))
    }

    fn to_column(&self, values: Pair, r#type: &str) -> PyResult<Option<PyTable>> {
        let (items, field) =
            (item(values).as_items().ok_or_else(misuse)?, Field::new("value", DataType::from_json(r#type)?, true));
        Ok(columns::to_column(items, &field.data_type).map(|column| {
            PyTable(Table { fields: [field].into(), batches: vec![Batch::new(vec![column], items.len())] })
        }))
    }

    fn generator(&mut self, state: [u32; WORDS + 1], gauss: Option<f64>) -> PyResult<Pair> {
        let generator =
            Twister::create(&mut self.0).ok_or_else(|| pyo3::exceptions::PyMemoryError::new_err("the heap is full"))?;
        generator.as_twister().ok_or_else(misuse)?.restore(
            std::array::from_fn(|at| state[at]),
            state[WORDS] as usize,
            gauss,
        );
        Ok(pair(generator))
    }

    fn generator_state<'py>(&self, py: Python<'py>, generator: Pair) -> PyResult<(Bound<'py, PyTuple>, Option<f64>)> {
        let (words, gauss) = item(generator).as_twister().ok_or_else(misuse)?.saved();
        Ok((PyTuple::new(py, words)?, gauss))
    }

    fn expect_seeds(&self, rows: Pair) {
        twister::expect_seeds(item(rows).as_items().unwrap_or_default());
    }
}

#[pyclass(name = "Program", module = "firesteel._core", unsendable)]
pub struct PyProgram(Program);

#[pymethods]
impl PyProgram {
    #[new]
    fn new(code: Vec<Bound<'_, PyTuple>>, floats: Vec<i64>) -> PyResult<Self> {
        let read = |step: &Bound<'_, PyTuple>| {
            Ok(Instruction {
                name: step.get_item(0)?.extract()?,
                operands: step.iter().skip(1).map(|operand| operand.extract()).collect::<PyResult<_>>()?,
            })
        };
        let code = code.iter().map(read).collect::<PyResult<Vec<_>>>()?;
        Ok(PyProgram(catch_panic(|| Program::compile(&code, floats.into_iter().collect()))?))
    }

    fn run(&self, heap: &mut PyHeap, arguments: Vec<i64>, results: usize) -> (i64, Vec<i64>) {
        self.0.run(&mut heap.0, arguments, results)
    }
}
