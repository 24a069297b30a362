"""Call a PDFium function once for each letter or object of a page.

A page has thousands of each, and ctypes spends most of a call on checking and converting its arguments. These calls
are made by `map`, with arguments that are converted in advance, and are five times as fast as a plain loop.
An address is valid only while its page is open.
"""

import ctypes
from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import accumulate, groupby, pairwise, repeat
from typing import Any

from pypdfium2 import raw

Address = int
Pointer = Any  # an address that is ready to be passed to C
_POINTER, _INT = ctypes.c_void_p, ctypes.c_int
_VALUE_BYTES = 4  # of a C float, and of a C int
_CALLS_PER_BATCH = 1024


def address_of(handle: Any) -> Address:
    """Return the address that a ctypes pointer holds."""
    return ctypes.cast(handle, _POINTER).value or 0


def pointers(addresses: Iterable[Address]) -> list[Pointer]:
    """Convert addresses into arguments for the functions below."""
    return list(map(_POINTER.from_param, addresses))


@cache
def untyped(name: str) -> Callable[..., Any]:
    """Return the PDFium function of this name, changed to take and return addresses in place of typed pointers."""
    function = getattr(raw, name)
    return ctypes.cast(function, ctypes.PYFUNCTYPE(*map(_plain_type, (function.restype, *function.argtypes))))


def _plain_type(kind: type[Any]) -> type[Any]:
    return _INT if kind in (ctypes.c_int, ctypes.c_uint) else _POINTER


@cache
def _unchecked(name: str, has_result: bool = True) -> Callable[..., Any]:
    """Return the PDFium function of this name, without argument checks, for speed.

    It cuts a plain int to 32 bits, so convert an address with `pointers` first.
    """
    function = getattr(raw, name)
    unchecked: Any = ctypes.cast(function, ctypes.PYFUNCTYPE(_plain_type(function.restype) if has_result else None))
    unchecked.argtypes = None
    return unchecked  # type: ignore[no-any-return]


def for_each(name: str, objects: Iterable[Pointer]) -> list[Any]:
    """Call the PDFium function of this name on each object, and return the results."""
    return list(map(_unchecked(name), objects))


def set_each(name: str, objects: Iterable[Pointer], value: int) -> None:
    """Call the PDFium function of this name with each object and this value."""
    list(map(_unchecked(name, has_result=False), objects, repeat(value)))


def for_each_index(name: str, parent: Address, *indexes: Iterable[int]) -> list[Any]:
    """Call the PDFium function of this name with `parent` and each index, and return the results.

    `indexes` has one series for each parameter after the parent.
    """
    return list(map(_unchecked(name), repeat(_POINTER.from_param(parent)), *indexes))


def equal_spans(values: Iterable[Any]) -> list[tuple[int, int]]:
    """Return the start and the stop of each series of equal values."""
    lengths = [len(list(series)) for _, series in groupby(values)]
    return list(pairwise(accumulate(lengths, initial=0)))


class _Results:
    """Memory for the results of one batch of calls. It is used again and again, because its pointers are slow to make.

    Like PDFium itself, it must be used by one thread at a time.
    """

    def __init__(self, fields: int) -> None:
        self.fields = fields
        self.memory = (ctypes.c_char * (_CALLS_PER_BATCH * fields * _VALUE_BYTES))()
        self.to_field = []
        for field in range(fields):
            offsets = range(field * _VALUE_BYTES, len(self.memory), fields * _VALUE_BYTES)
            self.to_field.append([ctypes.byref(self.memory, offset) for offset in offsets])

    def collect(self, name: str, code: str, arguments: Sequence[Sequence[Any]], outputs: int) -> list[Sequence[Any]]:
        """Call the PDFium function `name` many times, and return one array for each field that it writes.

        `arguments` has one sequence for each input parameter. `outputs` is the number of output parameters, and `code`
        is their `array` type code.
        """
        function = _unchecked(name, has_result=False)
        row_bytes = self.fields * _VALUE_BYTES
        count = len(arguments[0])
        results = array(code)
        for start in range(0, count, _CALLS_PER_BATCH):
            batch = [argument[start : start + _CALLS_PER_BATCH] for argument in arguments]
            size = len(batch[0]) * row_bytes
            ctypes.memset(self.memory, 0, size)  # a call that fails writes nothing
            list(map(function, *batch, *self.to_field[:outputs]))
            results.frombytes(memoryview(self.memory).cast("B")[:size])
        return [results[field :: self.fields] for field in range(self.fields)]


_results_with = cache(_Results)


def structs(name: str, fields: int, *arguments: Sequence[Any]) -> list[Sequence[float]]:
    """Call a PDFium function that fills a struct of `fields` floats, once for each set of arguments.

    `arguments` has one sequence for each parameter. Return one array for each field.
    """
    return _results_with(fields).collect(name, "f", arguments, outputs=1)


def floats(name: str, fields: int, objects: Sequence[Pointer]) -> list[Sequence[float]]:
    """Call a PDFium function with `fields` float output parameters on each object.

    Return an array for each parameter.
    """
    return _results_with(fields).collect(name, "f", [objects], outputs=fields)


def integers(name: str, fields: int, objects: Sequence[Pointer]) -> list[Sequence[int]]:
    """Call a PDFium function with `fields` int output parameters on each object. Return an array for each parameter."""
    return _results_with(fields).collect(name, "i", [objects], outputs=fields)
