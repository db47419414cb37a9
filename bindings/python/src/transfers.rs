//! Puts, gets and signals.

use pyo3::intern;
use pyo3::prelude::*;
use tally::raw::context::{Signal, SignalOp};
use tally::raw::error::Routine;

use crate::array::SymmetricArray;
use crate::context::{Context, SHORT_BYTES, is_mapped};
use crate::dtype::conversions;
use crate::errors::{member, value_error};
use crate::layout::Runs;
use crate::local::{Access, Local, plain_source};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Blocking,
    NonBlocking,
}

/// The checked arguments that describe the update of a signal word.
pub struct Update<'a> {
    pub word: &'a SymmetricArray,
    value: u64,
    op: SignalOp,
}

impl<'a> Update<'a> {
    pub fn new(word: &'a Bound<SymmetricArray>, value: &Bound<PyAny>, op: &str) -> PyResult<Self> {
        let word = word.get();
        word.require_signal_word()?;
        let op = match op {
            "set" => SignalOp::Set,
            "add" => SignalOp::Add,
            _ => return Err(value_error(format_args!("op is {op:?}; give \"set\" or \"add\""))),
        };
        Ok(Self { word, value: word.element().encode(value)?, op })
    }

    pub fn signal(&self) -> Signal {
        Signal { address: self.word.start().cast(), value: self.value, op: self.op }
    }
}

impl Context {
    #[inline(never)]
    fn put_any(
        &self,
        routine: Routine,
        form: Form,
        dest: &SymmetricArray,
        source: &Bound<PyAny>,
        pe: i64,
    ) -> PyResult<()> {
        let (py, source) = (source.py(), Local::like(source, dest, Access::Read)?);
        let shape = Runs::pair(dest.layout.runs, source.runs)?;
        self.0.operate(
            py,
            (&[dest], pe),
            |_, _| shape.bytes() <= SHORT_BYTES,
            // SAFETY: the source is borrowed, and after a non-blocking put it is kept until a quiet.
            |core, pe| unsafe {
                match (shape.count, form) {
                    (1, Form::Blocking) => core.put(routine, dest.start(), source.start(), shape.block, pe),
                    (1, Form::NonBlocking) => {
                        core.put_nbi(routine, dest.start(), source.start(), shape.block, pe)
                    }
                    _ => core.put_strided(routine, dest.start(), source.start(), shape, pe),
                }
            },
        )?;
        if form == Form::NonBlocking { self.0.keep(py, source.keeper) } else { Ok(()) }
    }

    fn get_any(
        &self,
        routine: Routine,
        form: Form,
        dest: &Bound<PyAny>,
        source: &SymmetricArray,
        pe: i64,
    ) -> PyResult<()> {
        let (py, dest) = (dest.py(), Local::like(dest, source, Access::Write)?);
        let shape = Runs::pair(dest.runs, source.layout.runs)?;
        let returns_at_once = form == Form::NonBlocking && shape.count == 1;
        let is_short =
            |core: &_, pe| shape.bytes() <= SHORT_BYTES && (returns_at_once || is_mapped(core, source, pe));
        // SAFETY: the destination is borrowed, and after a non-blocking get it is kept until a quiet.
        self.0.operate(py, (&[source], pe), is_short, |core, pe| unsafe {
            match (shape.count, form) {
                (1, Form::Blocking) => core.get(routine, dest.start(), source.start(), shape.block, pe),
                (1, Form::NonBlocking) => {
                    core.get_nbi(routine, dest.start(), source.start(), shape.block, pe)
                }
                _ => core.get_strided(routine, dest.start(), source.start(), shape, pe),
            }
        })?;
        if form == Form::NonBlocking { self.0.keep(py, dest.keeper) } else { Ok(()) }
    }

    fn put_with_signal(
        &self,
        form: Form,
        dest: &SymmetricArray,
        source: &Bound<PyAny>,
        update: Update,
        pe: i64,
    ) -> PyResult<()> {
        let (py, source) = (source.py(), Local::like(source, dest, Access::Read)?);
        let bytes = dest.contiguous("dest").and(source.contiguous())?;
        self.0.operate(
            py,
            (&[dest, update.word], pe),
            |_, _| bytes <= SHORT_BYTES,
            // SAFETY: the source is borrowed, and after a non-blocking put it is kept until a quiet.
            |core, pe| unsafe {
                let (dest, source, signal) = (dest.start(), source.start(), update.signal());
                match form {
                    Form::Blocking => core.put_signal("put_signal", dest, source, bytes, signal, pe),
                    Form::NonBlocking => {
                        core.put_signal_nbi("put_signal_nbi", dest, source, bytes, signal, pe)
                    }
                }
            },
        )?;
        if form == Form::NonBlocking { self.0.keep(py, source.keeper) } else { Ok(()) }
    }
}

#[pymethods]
impl Context {
    /// Copies `source` to `dest` on a PE. The source may be reused at once.
    fn put(&self, dest: &Bound<SymmetricArray>, source: &Bound<PyAny>, pe: i64) -> PyResult<()> {
        let (py, dest) = (source.py(), dest.get());
        let Some((source, bytes @ ..=SHORT_BYTES)) = plain_source(source, dest) else {
            return self.put_any("put", Form::Blocking, dest, source, pe);
        };
        let core = self.0.enter(py)?;
        dest.block.handle.check()?;
        // SAFETY: the source holds that many bytes, and nothing can free it while we hold the GIL.
        unsafe { core.put("put", dest.start(), source, bytes, member(pe, self.0.n_pes)?) };
        Ok(())
    }

    /// Starts a put. The source must not change until the put is complete.
    fn put_nbi(&self, dest: &Bound<SymmetricArray>, source: &Bound<PyAny>, pe: i64) -> PyResult<()> {
        self.put_any("put_nbi", Form::NonBlocking, dest.get(), source, pe)
    }

    /// Copies `source` on a PE to `dest`.
    fn get(&self, dest: &Bound<PyAny>, source: &Bound<SymmetricArray>, pe: i64) -> PyResult<()> {
        self.get_any("get", Form::Blocking, dest, source.get(), pe)
    }

    /// Starts a get. The data is in `dest` once the get is complete.
    fn get_nbi(&self, dest: &Bound<PyAny>, source: &Bound<SymmetricArray>, pe: i64) -> PyResult<()> {
        self.get_any("get_nbi", Form::NonBlocking, dest, source.get(), pe)
    }

    /// Writes one element on a PE.
    fn put_value(&self, dest: &Bound<SymmetricArray>, value: &Bound<PyAny>, pe: i64) -> PyResult<()> {
        let (routine, dest) = ("put_value", dest.get());
        dest.require_one_element()?;
        if !dest.element().is_scalar() {
            return self.put_any(routine, Form::Blocking, dest, value, pe);
        }
        let (bytes, length) = (dest.element().encode(value)?.to_le_bytes(), dest.element().bytes);
        // SAFETY: the source is our own, and an element is no longer than it.
        self.0.operate(
            value.py(),
            (&[dest], pe),
            |_, _| true,
            |core, pe| unsafe { core.put(routine, dest.start(), bytes.as_ptr(), length, pe) },
        )
    }

    /// Reads one element on a PE.
    fn get_value(&self, py: Python, source: &Bound<SymmetricArray>, pe: i64) -> PyResult<Py<PyAny>> {
        let (routine, source) = ("get_value", source.get());
        source.require_one_element()?;
        let dtype = source.element();
        if !dtype.is_scalar() {
            let dest = conversions(py)?.call_method1("empty_element", (&dtype.object,))?;
            self.get_any(routine, Form::Blocking, &dest, source, pe)?;
            return Ok(dest.call_method0(intern!(py, "item"))?.unbind());
        }
        let mut bytes = [0; 8];
        self.0.operate(
            py,
            (&[source], pe),
            |core, pe| is_mapped(core, source, pe),
            // SAFETY: the destination is our own, and an element is no longer than it.
            |core, pe| unsafe { core.get(routine, bytes.as_mut_ptr(), source.start(), dtype.bytes, pe) },
        )?;
        dtype.decode(py, u64::from_le_bytes(bytes))
    }

    /// A put, followed by an update of a signal word on the same PE.
    #[pyo3(signature = (dest, source, signal, value, pe, *, op = "set"))]
    fn put_signal(
        &self,
        dest: &Bound<SymmetricArray>,
        source: &Bound<PyAny>,
        signal: &Bound<SymmetricArray>,
        value: &Bound<PyAny>,
        pe: i64,
        op: &str,
    ) -> PyResult<()> {
        self.put_with_signal(Form::Blocking, dest.get(), source, Update::new(signal, value, op)?, pe)
    }

    /// Starts a put with a signal. The source must not change until the put is complete.
    #[pyo3(signature = (dest, source, signal, value, pe, *, op = "set"))]
    fn put_signal_nbi(
        &self,
        dest: &Bound<SymmetricArray>,
        source: &Bound<PyAny>,
        signal: &Bound<SymmetricArray>,
        value: &Bound<PyAny>,
        pe: i64,
        op: &str,
    ) -> PyResult<()> {
        self.put_with_signal(Form::NonBlocking, dest.get(), source, Update::new(signal, value, op)?, pe)
    }

    /// Updates a signal word on a PE.
    #[pyo3(signature = (signal, value, pe, *, op = "set"))]
    fn signal(
        &self,
        signal: &Bound<SymmetricArray>,
        value: &Bound<PyAny>,
        pe: i64,
        op: &str,
    ) -> PyResult<()> {
        let update = Update::new(signal, value, op)?;
        // SAFETY: it has no local buffer.
        self.0.operate(
            value.py(),
            (&[update.word], pe),
            |_, _| true,
            |core, pe| unsafe { core.signal("signal", update.signal(), pe) },
        )
    }
}
