"""Give Numba a SIMD vector of float32 numbers, and pointers to load one from.

The layers are 10 to 50 units wide: too narrow for BLAS calls or for LLVM's loop vectoriser to pay
off. LLVM lowers these vectors to whatever the processor has. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import binding, ir
from numba import config, njit, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_CHOSEN = vars(config)["CPU_FEATURES"]  # by NUMBA_CPU_FEATURES, if at all
_FEATURES = binding.get_host_cpu_features().flatten() if _CHOSEN is None else _CHOSEN
LANES = 16 if "+avx512f" in _FEATURES else 8
LINE = 16  # numbers in a line of the cache
Pointer: TypeAlias = Any  # to float32; `pointer + n` and `pointer[n]` work as in C
Vector: TypeAlias = Any  # + - * / work between vectors, and with numbers

# No reference counting: compiled code here borrows its arrays and allocates nothing. `_nrt` is
# private to Numba, whose version pyproject.toml therefore bounds.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cpython_wrapper": True}
compiled: Any = njit(**_OPTIONS, forceinline=False)  # or it would inherit that from a caller
inlined: Any = njit(**_OPTIONS, forceinline=True)  # where passing the arguments would cost more

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)
_POINTER = types.CPointer(types.float32)


class Lanes(types.Type):
    """The type of a vector, to Numba."""


_VECTOR = Lanes(f"float32x{LANES}")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _primitive(signature: Any, emit: Callable[..., Any]) -> Any:
    """A function for compiled code whose body is `emit(builder, *arguments)`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return emit(builder, *arguments)

    typers = (
        lambda context, a: (signature, generate),
        lambda context, a, b: (signature, generate),
        lambda context, a, b, c: (signature, generate),
    )
    return intrinsic(typers[len(signature.args) - 1])


def _lanewise(emit: Callable[..., Any], arity: int) -> Any:
    return _primitive(_VECTOR(*[_VECTOR] * arity), emit)


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(arguments))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, arguments)


def _at(builder: Any, base: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(base, [index]), _FLOATS.as_pointer())


def emit_load(builder: Any, base: Any, index: Any) -> Any:
    return builder.load(_at(builder, base, index), align=4)


def emit_fma(builder: Any, *operands: Any) -> Any:
    return _call(builder, "fmuladd", *operands)


def emit_store(builder: Any, base: Any, index: Any, value: Any) -> Any:
    builder.store(value, _at(builder, base, index), align=4)
    return index


def emit_splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _prefetch(builder: Any, base: Any, index: Any) -> Any:
    """Ask for a line of memory ahead of its use. No address can fault."""
    address = builder.bitcast(builder.gep(base, [index]), cgutils.voidptr_t)
    flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # to read; into the nearest cache; data
    kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, *flags])
    return index


def _first_lanes(builder: Any, count: Any, value: Any) -> Any:
    """The vector with zeros from lane `count` on."""
    kept = builder.icmp_signed("<", _INTS(list(range(LANES))), emit_splat(builder, count))
    return builder.select(kept, value, _FLOATS(None))


def _total(builder: Any, value: Any) -> Any:
    for distance in (8, 4, 2, 1) if LANES == 16 else (4, 2, 1):
        partners = _INTS([lane ^ distance for lane in range(LANES)])
        value = builder.fadd(value, builder.shuffle_vector(value, value, partners))
    return builder.extract_element(value, ir.IntType(32)(0))


def _to_exponent(builder: Any, value: Any) -> Any:
    """The numbers whose exponent fields are the low bits of these."""
    return builder.bitcast(builder.shl(builder.bitcast(value, _INTS), _INTS([23] * LANES)), _FLOATS)


def _if_known(builder: Any, x: Any, then: Any, otherwise: Any) -> Any:
    """`otherwise` where x is NaN."""
    return builder.select(builder.fcmp_ordered("ord", x, x), then, otherwise)


def _if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


load = _primitive(_VECTOR(_POINTER, types.int64), emit_load)
store = _primitive(types.int64(_POINTER, types.int64, _VECTOR), emit_store)
prefetch = _primitive(types.int64(_POINTER, types.int64), _prefetch)
splat = _primitive(_VECTOR(types.float32), emit_splat)
first_lanes = _primitive(_VECTOR(types.int32, _VECTOR), _first_lanes)
total = _primitive(types.float32(_VECTOR), _total)
fma = _lanewise(emit_fma, 3)
sqrt = _lanewise(lambda b, x: _call(b, "sqrt", x), 1)
at_least = _lanewise(lambda b, x, low: _if_less(b, x, low, low, x), 2)
at_most = _lanewise(lambda b, x, high: _if_less(b, high, x, high, x), 2)
where_positive = _lanewise(lambda b, x, y: _if_less(b, _FLOATS(None), x, y, _FLOATS(None)), 2)
if_known = _lanewise(_if_known, 3)
_power_of_two = _lanewise(_to_exponent, 1)


def _pointer(context: Any, array: Any) -> Any:
    """The first element of a contiguous float32 array."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return (
        (_POINTER(array), generate) if (array.dtype, array.layout) == (types.float32, "C") else None
    )


pointer: Any = intrinsic(_pointer)


def _define(operation: Any, instruction: str) -> None:
    """Emit an operator as one instruction; as a function it would compile for each operand mix."""

    @type_callable(operation)
    def _type(context: Any) -> Any:
        def typer(a: Any, b: Any) -> Any:
            if operation is operator.add and a == _POINTER:
                return _POINTER(a, types.int64)
            kinds = [types.float32 if isinstance(x, types.Number) else x for x in (a, b)]
            return _VECTOR(*kinds) if _VECTOR in kinds else None

        return typer

    @lower_builtin(operation, Lanes, Lanes)
    @lower_builtin(operation, Lanes, types.float32)
    @lower_builtin(operation, types.float32, Lanes)
    def _lower(context: Any, builder: Any, _: Any, operands: Any) -> Any:
        vectors = (x if x.type == _FLOATS else emit_splat(builder, x) for x in operands)
        return getattr(builder, instruction)(*vectors)


@lower_builtin(operator.add, _POINTER, types.int64)
def _shift(context: Any, builder: Any, _: Any, operands: Any) -> Any:
    return builder.gep(operands[0], operands[1:])


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@compiled
def exp(x: Vector) -> Vector:
    """2ⁿ·eʳ with |r| ≤ ln 2 / 2, and eʳ by its Taylor series; saturates beyond |x| = 30."""
    x = at_most(at_least(x, splat(-30.0)), splat(30.0))
    offset = splat(1.5 * 2**23 + 127)  # adding it rounds to n, and leaves n + 127 in the low bits
    shifted = fma(x, splat(1.4426950408889634), offset)
    r = fma(shifted - offset, splat(-0.6931471805599453), x)
    square = r * r
    high = fma(square, splat(1 / 720), fma(r, splat(1 / 120), splat(1 / 24)))
    middle = fma(square, high, fma(r, splat(1 / 6), splat(0.5)))
    return fma(square, middle, r + 1.0) * _power_of_two(shifted)


@compiled
def sigmoid(x: Vector) -> Vector:
    return 1.0 / (1.0 + exp(0.0 - x))


@compiled
def tanh(x: Vector) -> Vector:
    return 1.0 - 2.0 / (1.0 + exp(x + x))


@compiled
def flush(x: Vector) -> Vector:
    """Round what is below 1e-19 to zero, before it decays into slow subnormal numbers."""
    return (x + 1e-12) - 1e-12
