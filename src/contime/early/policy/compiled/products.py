"""Multiply matrices, Y = Y₀ + X W, a tile of Y at a time with its running sums in registers.

That takes one loop for each size of tile. They differ only in their counts, so they are generated.
"""

from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from contime.early.policy.compiled.simd import (
    LANES,
    Pointer,
    compiled,
    emit_fma,
    emit_load,
    emit_splat,
    emit_store,
)

_WIDEST = 5 if LANES == 16 else 3  # 16 lanes come with twice the registers
# Rows × vectors. It takes eight sums to hide the latency of each.
_TILES = [*((4, width) for width in range(_WIDEST, 1, -1)), (8, 1)]


class Matrix(NamedTuple):
    start: Pointer
    down: int  # from one row to the next
    across: int  # from one column to the next; 1 in all but X


def _constant(number: int) -> Any:
    return ir.IntType(64)(number)


def _keep_rolled(branch: Any) -> None:
    """Stop LLVM unrolling the loop that this branch closes, which would exhaust the registers."""
    module = branch.module
    option = module.add_metadata(["llvm.loop.unroll.disable"])
    loop = ir.MDValue(module, [], name=str(len(module.metadata)))
    loop.operands = loop, option  # LLVM knows a loop's options by their naming themselves first
    branch.set_metadata("llvm.loop", loop)


def _emit_tile(
    b: Any, matrices: list[Matrix], rows: list[Any], columns: list[Any], depth: Any
) -> None:
    y, y0, x, w = matrices

    def position(matrix: Matrix, row: Any, column: Any) -> tuple[Any, Any]:
        return matrix.start, b.add(b.mul(row, matrix.down), column)

    sums = [
        [
            cgutils.alloca_once_value(b, emit_load(b, *position(y0, row, column)))
            for column in columns
        ]
        for row in rows
    ]
    with cgutils.for_range(b, depth) as loop:
        weights = [emit_load(b, *position(w, loop.index, column)) for column in columns]
        for row, cells in zip(rows, sums, strict=True):
            start, index = position(x, row, b.mul(loop.index, x.across))
            factor = emit_splat(b, b.load(b.gep(start, [index])))
            for weight, cell in zip(weights, cells, strict=True):
                b.store(emit_fma(b, factor, weight, b.load(cell)), cell)
        latch = b.block
    _keep_rolled(latch.terminator)
    for row, cells in zip(rows, sums, strict=True):
        for column, cell in zip(columns, cells, strict=True):
            emit_store(b, *position(y, row, column), b.load(cell))


def _generate(context: Any, b: Any, signature: Any, arguments: Any) -> Any:
    """Emit the tile loops, widest first. A tile that overhangs Y repeats the last row."""
    b.function.attributes.add("noinline")  # a copy in each caller takes seconds to compile
    *operands, count, depth, width = arguments
    matrices = [Matrix(*cgutils.unpack_tuple(b, operand)) for operand in operands]
    done, last = _constant(0), b.sub(count, _constant(1))
    for height, vectors in _TILES:
        size = _constant(vectors * LANES)
        end = b.sub(width, b.urem(b.sub(width, done), size))
        with (
            cgutils.for_range_slice(b, done, end, size) as (left, _),
            cgutils.for_range_slice(b, _constant(0), count, _constant(height)) as (top, _),
        ):
            rows = [b.add(top, _constant(r)) for r in range(height)]
            rows = [b.select(b.icmp_signed("<", row, last), row, last) for row in rows]
            columns = [b.add(left, _constant(v * LANES)) for v in range(vectors)]
            _emit_tile(b, matrices, rows, columns, depth)
        done = end
    return context.get_dummy_value()


def _typer(context: Any, y: Any, y0: Any, x: Any, w: Any, count: Any, depth: Any, n: Any) -> Any:
    return types.void(y, y0, x, w, count, depth, n), _generate


_product: Any = intrinsic(_typer)


@compiled
def product(y: Matrix, y0: Matrix, x: Matrix, w: Matrix, rows: int, depth: int, width: int) -> None:
    """Set Y = Y₀ + X W, for X [rows, depth] and W [depth, width] in whole vectors."""
    _product(y, y0, x, w, rows, depth, width)
