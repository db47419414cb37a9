//! Waiting for, and testing, integers of this PE.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use tally::raw::error::Routine;
use tally::raw::wait_until::{self, Comparison, Targets, WaitSet, Waitable};

use crate::array::SymmetricArray;
use crate::context::Context;
use crate::dtype::{Kind, integers};
use crate::errors::{type_error, value_error};
use crate::handle::Lease;
use crate::waiting;

#[derive(Clone, Copy)]
enum Form {
    WaitUntil,
    Test,
    WaitAll,
    TestAll,
    WaitAny,
    TestAny,
    WaitSome,
    TestSome,
}

#[derive(IntoPyObject)]
enum Outcome {
    Holds(bool),
    Index(Option<usize>),
    Indices(Vec<usize>),
}

/// A checked condition on some words.
struct Condition<'a> {
    words: &'a SymmetricArray,
    comparison: Comparison,
    /// The bits of one value for all words, or of one for each.
    targets: Vec<u64>,
    /// Empty, or for each word whether to leave it out.
    excluded: Vec<i32>,
    _lease: Lease,
}

impl<'a> Condition<'a> {
    fn new(
        words: &'a Bound<SymmetricArray>,
        comparison: &str,
        value: &Bound<PyAny>,
        exclude: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let (words, dtype) = (words.get(), words.get().element());
        if !dtype.is_integer() {
            return Err(type_error(format_args!("waits and tests need integers, not {dtype}")));
        }
        words.contiguous("the array")?;
        words.require_alignment()?;
        let comparison = match comparison {
            "==" => Comparison::Eq,
            "!=" => Comparison::Ne,
            ">" => Comparison::Gt,
            ">=" => Comparison::Ge,
            "<" => Comparison::Lt,
            "<=" => Comparison::Le,
            _ => {
                return Err(value_error(format_args!(
                    "{comparison:?} is no comparison; give ==, !=, <, <=, > or >="
                )));
            }
        };
        let is_single = value.is_instance_of::<pyo3::types::PyInt>() || value.len().is_err();
        let targets = match is_single {
            true => vec![dtype.encode(value)?],
            false => value.try_iter()?.map(|value| dtype.encode(&value?)).collect::<PyResult<_>>()?,
        };
        let excluded = exclude.map(integers).transpose()?;
        let size = words.layout.size;
        if (!is_single && targets.len() != size) || excluded.as_ref().is_some_and(|flags| flags.len() != size)
        {
            return Err(value_error(format_args!(
                "a sequence of values, and exclude, need an entry for each of the {size} words"
            )));
        }
        let excluded = excluded.iter().flatten().map(|&flag| (flag != 0).into()).collect();
        Ok(Self { words, comparison, targets, excluded, _lease: words.lease()? })
    }

    /// Returns the outcome, and for [`Form::WaitUntil`] the bits of the value that met the condition.
    fn run(&self, routine: Routine, form: Form) -> (Outcome, u64) {
        match (self.words.element().kind, self.words.element().bytes) {
            (Kind::Signed, 1) => self.run_as::<i8>(routine, form),
            (Kind::Signed, 2) => self.run_as::<i16>(routine, form),
            (Kind::Signed, 4) => self.run_as::<i32>(routine, form),
            (Kind::Signed, _) => self.run_as::<i64>(routine, form),
            (_, 1) => self.run_as::<u8>(routine, form),
            (_, 2) => self.run_as::<u16>(routine, form),
            (_, 4) => self.run_as::<u32>(routine, form),
            _ => self.run_as::<u64>(routine, form),
        }
    }

    fn run_as<T: Waitable + Into<i128>>(&self, routine: Routine, form: Form) -> (Outcome, u64) {
        let narrow = |bits: &u64| bytemuck::pod_read_unaligned::<T>(&bits.to_le_bytes()[..size_of::<T>()]);
        let values = Vec::from_iter(self.targets.iter().map(narrow));
        let (words, count) = (self.words.start().cast::<T>(), self.words.layout.size);
        let set = || {
            let targets =
                if let [value] = values[..] { Targets::Same(value) } else { Targets::Each(values.as_ptr()) };
            let status = if self.excluded.is_empty() { std::ptr::null() } else { self.excluded.as_ptr() };
            // SAFETY: both vectors have an entry for each word, and outlive the set.
            unsafe { WaitSet::new(routine, words, count, status, self.comparison, targets) }
        };
        let some = |find: unsafe fn(&WaitSet<T>, *mut usize) -> usize| {
            let mut indices = vec![0; count];
            // SAFETY: there is room for an index of each word.
            let found = unsafe { find(&set(), indices.as_mut_ptr()) };
            indices.truncate(found);
            Outcome::Indices(indices)
        };
        let outcome = match form {
            Form::WaitUntil => {
                let value = wait_until::wait_for_value(routine, words, self.comparison, values[0]);
                return (Outcome::Holds(true), value.into() as u64);
            }
            Form::Test => Outcome::Holds(wait_until::test(routine, words, self.comparison, values[0])),
            Form::WaitAll => {
                set().wait_all();
                Outcome::Holds(true)
            }
            Form::TestAll => Outcome::Holds(set().test_all()),
            Form::WaitAny => Outcome::Index(set().wait_any()),
            Form::TestAny => Outcome::Index(set().test_any()),
            Form::WaitSome => some(WaitSet::wait_some),
            Form::TestSome => some(WaitSet::test_some),
        };
        (outcome, 0)
    }
}

impl Context {
    fn watch(
        &self,
        py: Python,
        routine: Routine,
        form: Form,
        condition: Condition,
        timeout: Option<f64>,
    ) -> PyResult<Py<PyAny>> {
        self.0.enter(py)?;
        match (form, waiting::interruptible(py, timeout, || condition.run(routine, form))?) {
            (Form::WaitUntil, (_, bits)) => condition.words.element().decode(py, bits),
            (Form::WaitAll, _) => Ok(py.None()),
            (_, (outcome, _)) => outcome.into_py_any(py),
        }
    }
}

#[pymethods]
impl Context {
    /// Waits until this PE's word meets the condition, and returns the value that did.
    #[pyo3(signature = (word, comparison, value, *, timeout = None))]
    fn wait_until(
        &self,
        word: &Bound<SymmetricArray>,
        comparison: &str,
        value: &Bound<PyAny>,
        timeout: Option<f64>,
    ) -> PyResult<Py<PyAny>> {
        word.get().require_one_element()?;
        self.watch(
            word.py(),
            "wait_until",
            Form::WaitUntil,
            Condition::new(word, comparison, value, None)?,
            timeout,
        )
    }

    /// Whether this PE's word meets the condition.
    fn test(
        &self,
        word: &Bound<SymmetricArray>,
        comparison: &str,
        value: &Bound<PyAny>,
    ) -> PyResult<Py<PyAny>> {
        word.get().require_one_element()?;
        self.watch(word.py(), "test", Form::Test, Condition::new(word, comparison, value, None)?, None)
    }
}

macro_rules! array_forms {
    ($($wait:ident = $waiting:ident, $test:ident = $testing:ident;)*) => {
        #[pymethods]
        impl Context {$(
            #[pyo3(signature = (words, comparison, value, *, exclude = None, timeout = None))]
            fn $wait(
                &self, words: &Bound<SymmetricArray>, comparison: &str, value: &Bound<PyAny>,
                exclude: Option<&Bound<PyAny>>, timeout: Option<f64>,
            ) -> PyResult<Py<PyAny>> {
                let condition = Condition::new(words, comparison, value, exclude)?;
                self.watch(words.py(), stringify!($wait), Form::$waiting, condition, timeout)
            }

            #[pyo3(signature = (words, comparison, value, *, exclude = None))]
            fn $test(
                &self, words: &Bound<SymmetricArray>, comparison: &str, value: &Bound<PyAny>,
                exclude: Option<&Bound<PyAny>>,
            ) -> PyResult<Py<PyAny>> {
                let condition = Condition::new(words, comparison, value, exclude)?;
                self.watch(words.py(), stringify!($test), Form::$testing, condition, None)
            }
        )*}
    };
}

array_forms! {
    wait_all = WaitAll, test_all = TestAll;
    wait_any = WaitAny, test_any = TestAny;
    wait_some = WaitSome, test_some = TestSome;
}
