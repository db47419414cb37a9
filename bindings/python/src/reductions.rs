//! The reduction operators, by name and element type.

use pyo3::PyResult;
use tally::raw::collective::{Arithmetic, Bitwise, Complex, Ordered, Reduction};
use tally::{bf16, f16};

use crate::dtype::Kind;
use crate::errors::value_error;

fn arithmetic<T: Arithmetic>(op: &str) -> Option<Reduction> {
    match op {
        "sum" => Some(Reduction::sum::<T>()),
        "prod" => Some(Reduction::prod::<T>()),
        _ => None,
    }
}

fn ordered<T: Arithmetic + Ordered>(op: &str) -> Option<Reduction> {
    match op {
        "min" => Some(Reduction::min::<T>()),
        "max" => Some(Reduction::max::<T>()),
        _ => arithmetic::<T>(op),
    }
}

fn bitwise<T: Bitwise>(op: &str) -> Option<Reduction> {
    match op {
        "and" => Some(Reduction::and::<T>()),
        "or" => Some(Reduction::or::<T>()),
        "xor" => Some(Reduction::xor::<T>()),
        _ => None,
    }
}

fn integer<T: Arithmetic + Ordered + Bitwise>(op: &str) -> Option<Reduction> {
    ordered::<T>(op).or_else(|| bitwise::<T>(op))
}

pub fn find(op: &str, kind: Kind, bytes: usize) -> PyResult<Reduction> {
    let reduction = match (kind, bytes) {
        (Kind::Signed, 1) => integer::<i8>(op),
        (Kind::Signed, 2) => integer::<i16>(op),
        (Kind::Signed, 4) => integer::<i32>(op),
        (Kind::Signed, 8) => integer::<i64>(op),
        (Kind::Unsigned, 1) => integer::<u8>(op),
        (Kind::Unsigned, 2) => integer::<u16>(op),
        (Kind::Unsigned, 4) => integer::<u32>(op),
        (Kind::Unsigned, 8) => integer::<u64>(op),
        (Kind::Float, 2) => ordered::<f16>(op),
        (Kind::Float, 4) => ordered::<f32>(op),
        (Kind::Float, 8) => ordered::<f64>(op),
        (Kind::BFloat, 2) => ordered::<bf16>(op),
        (Kind::Complex, 8) => arithmetic::<Complex<f32>>(op),
        (Kind::Complex, 16) => arithmetic::<Complex<f64>>(op),
        (Kind::Bool, 1) => bitwise::<u8>(op),
        _ => None,
    };
    reduction.ok_or_else(|| {
        value_error(format_args!(
            "there is no reduction {op:?} of this dtype; numbers have \"sum\" and \"prod\", real ones \"min\" and \"max\", \
             and integers and booleans \"and\", \"or\" and \"xor\""
        ))
    })
}
