"""Conversions of arguments, which the native module calls when it has no faster way."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

BFLOAT16 = "bfloat16"
# A bool is an int too, so it comes first.
_KINDS: dict[str, tuple[type, ...]] = {
    "b": (bool,),
    "i": (int,),
    "f": (float, np.floating),
    "c": (complex, np.complexfloating),
}


def describe_dtype(name: Any) -> tuple[Any, str, int, str]:
    """Returns the dtype, its kind, its size, and its format in the buffer protocol. The kind "V" can only be copied."""
    if type(name).__module__ == "torch":
        name = str(name).removeprefix("torch.")
    if isinstance(name, str) and name == BFLOAT16:
        return BFLOAT16, "B", 2, ""
    dtype = np.dtype(name)
    if dtype.hasobject or dtype.itemsize == 0 or dtype.shape or dtype.kind in "mM":
        raise TypeError(f"Tally cannot hold {dtype}; use numbers, booleans, or a structured dtype of those")
    is_number = dtype.kind in "biufc" and dtype.isnative and dtype.char not in "gG"
    return dtype, dtype.kind if is_number else "V", dtype.itemsize, _buffer_format(dtype)


def _buffer_format(dtype: Any) -> str:
    """NumPy's own format of a record leaves padding to rules of alignment, by which it then reads other offsets."""
    own: str = np.empty(1, dtype).data.format
    if dtype.names is None:
        return own
    parts, end = [], 0
    for name in dtype.names:
        field, offset = dtype.fields[name][:2]
        if field.base.shape:
            raise TypeError(f"Tally cannot hold an array of arrays in the field {name!r}; give it one shape")
        shape = f"({','.join(map(str, field.shape))})" if field.shape else ""
        padding, order = f"{offset - end}x" * (offset > end), "^" * (field.base.byteorder not in "<>")
        parts.append(f"{padding}{shape}{order}{_buffer_format(field.base)}:{name}:")
        end = offset + field.itemsize
    parts.append(f"{dtype.itemsize - end}x" * (dtype.itemsize > end))
    return f"T{{{''.join(parts)}}}"


def dtype_of(array: Any) -> Any:
    return array.dtype if hasattr(array, "dtype") else view(array).dtype


def view(buffer: Any) -> NDArray[Any]:
    return np.asarray(memoryview(buffer))


def as_ndarray(value: Any, dtype: Any, is_written: bool) -> NDArray[Any] | None:
    """Returns a view of a buffer, or a new array of numbers. Returns None for a tensor, which needs DLPack."""
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    if isinstance(value, int | float | complex | np.generic | list | tuple | range):
        if is_written:
            raise TypeError(f"Tally cannot write to a {type(value).__name__}; give an array")
        return _from_numbers(value, dtype)
    if hasattr(value, "__dlpack__"):
        return None
    try:
        return view(value)
    except TypeError:
        raise TypeError(f"a {type(value).__name__} is not an array, a tensor or a buffer; convert it first") from None


def as_capsule(tensor: Any, is_written: bool) -> Any:
    """Returns a DLPack capsule. That of a PyTorch tensor keeps its present memory, even if the tensor gets another."""
    # PyTorch itself refuses a tensor that requires a gradient, and detaching would hide that.
    if hasattr(tensor, "resolve_neg") and not tensor.requires_grad:
        if is_written and (tensor.is_neg() or tensor.is_conj()):
            raise ValueError("Tally cannot write to a negated or conjugated view; give a plain tensor")
        tensor = tensor.detach().resolve_conj().resolve_neg()
    return tensor.__dlpack__()


def _from_numbers(values: Any, dtype: Any) -> NDArray[Any]:
    if dtype is BFLOAT16:
        raise TypeError("Tally cannot convert numbers to bfloat16; give a tensor")
    # NumPy would silently drop a fraction, wrap one of its own integers, or parse a string.
    if dtype.kind in "biufc":
        values = np.asarray(values, dtype=object)
        allowed = {"b": "b", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc"}[dtype.kind]
        numbers = [number.item() if isinstance(number, np.generic) else number for number in values.flat]
        for number in numbers:
            if next((kind for kind, types in _KINDS.items() if isinstance(number, types)), "O") not in allowed:
                raise TypeError(f"{number!r} is not a value of {dtype}; convert it first")
        return np.array(numbers, dtype=dtype).reshape(values.shape)
    records = np.array(values, dtype=dtype)
    if dtype.names and records.size > 0:
        fields = np.array(values, dtype=[(name, object, dtype[name].shape) for name in dtype.names])
        for name in dtype.names:
            records[name] = _from_numbers(fields[name].tolist(), dtype[name].base)
    return records


def integers(values: Any) -> bytes:
    """Returns the values as int64."""
    array = np.asarray(values)
    if array.size > 0 and array.dtype.kind not in "biu":
        raise TypeError(f"integers are needed here, not {array.dtype}; convert them first")
    return array.astype(np.int64, copy=False).tobytes()


def empty_element(dtype: Any) -> NDArray[Any]:
    if dtype is BFLOAT16:
        raise TypeError("Python has no bfloat16 number; get the element into a tensor")
    return np.empty((), dtype)


def new_counts(length: int) -> tuple[NDArray[np.intp], int]:
    """Returns an array and its address. It is a view, so the program cannot resize it."""
    counts = np.frombuffer(bytearray(length * np.dtype(np.intp).itemsize), np.intp)
    return counts, counts.__array_interface__["data"][0]


def batch(items: bytearray, dtype: Any) -> NDArray[Any]:
    return np.frombuffer(items, dtype)
