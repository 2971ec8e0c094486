"""Run affine layers forward and backward. No row's result depends on the rows beside it.

A layer is its weights [inputs, outputs] and then its bias, with outputs padded to whole vectors.
Every pass is a matrix product, computed a tile at a time with the running sums in registers. That
takes one loop for each size of tile. The loops differ only in their counts, so they are generated.
"""

from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

from contime.early.policy.compiled import simd
from contime.early.policy.compiled.simd import LANES, Pointer, compiled, load, store

_INT = ir.IntType(64)
_WIDEST = 5 if LANES == 16 else 3  # 16 lanes come with twice the registers
# Rows × vectors. It takes eight sums to hide the latency of each.
_TILES = [*((4, width) for width in range(_WIDEST, 1, -1)), (8, 1)]


class Matrix(NamedTuple):
    start: Pointer
    down: int  # from one row to the next
    across: int  # from one column to the next; 1 in all but X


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
    """Emit the loop that computes these rows and columns of Y."""
    y, y0, x, w = matrices

    def position(matrix: Matrix, row: Any, column: Any) -> tuple[Any, Any]:
        return matrix.start, b.add(b.mul(row, matrix.down), column)

    def running_sum(row: Any, column: Any) -> Any:
        return cgutils.alloca_once_value(b, simd.emit_load(b, *position(y0, row, column)))

    sums = [[running_sum(row, column) for column in columns] for row in rows]
    with cgutils.for_range(b, depth) as loop:
        weights = [simd.emit_load(b, *position(w, loop.index, column)) for column in columns]
        for row, cells in zip(rows, sums, strict=True):
            start, index = position(x, row, b.mul(loop.index, x.across))
            factor = simd.emit_splat(b, b.load(b.gep(start, [index])))
            for weight, cell in zip(weights, cells, strict=True):
                b.store(simd.emit_fma(b, factor, weight, b.load(cell)), cell)
        latch = b.block
    _keep_rolled(latch.terminator)
    for row, cells in zip(rows, sums, strict=True):
        for column, cell in zip(columns, cells, strict=True):
            simd.emit_store(b, *position(y, row, column), b.load(cell))


def _generate(context: Any, b: Any, signature: Any, arguments: Any) -> Any:
    """Emit the tile loops, widest first. A tile that overhangs Y repeats the last row."""
    b.function.attributes.add("noinline")  # a copy in each caller takes seconds to compile
    *operands, count, depth, width = arguments
    matrices = [Matrix(*cgutils.unpack_tuple(b, operand)) for operand in operands]
    done, last = _INT(0), b.sub(count, _INT(1))
    for height, vectors in _TILES:
        size = _INT(vectors * LANES)
        end = b.sub(width, b.urem(b.sub(width, done), size))
        with (
            cgutils.for_range_slice(b, done, end, size) as (left, _),
            cgutils.for_range_slice(b, _INT(0), count, _INT(height)) as (top, _),
        ):
            rows = [b.add(top, _INT(r)) for r in range(height)]
            rows = [b.select(b.icmp_signed("<", row, last), row, last) for row in rows]
            columns = [b.add(left, _INT(v * LANES)) for v in range(vectors)]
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


class Layer(NamedTuple):
    start: int  # position in the member's parameter vector
    inputs: int
    outputs: int


@register_jitable
def padded(size: int) -> int:
    return (size + LANES - 1) & -LANES


@register_jitable
def bias(layer: Layer) -> int:
    return layer.start + layer.inputs * padded(layer.outputs)


@register_jitable
def end(layer: Layer) -> int:
    return bias(layer) + padded(layer.outputs)


@compiled
def affine(
    y: Pointer, y_stride: int, x: Pointer, x_stride: int, count: int, w: Pointer, layer: Layer
) -> None:
    """Y = b + X W, on `count` rows."""
    out, width = Matrix(y, y_stride, 1), padded(layer.outputs)
    start, weights = Matrix(w + bias(layer), 0, 1), Matrix(w + layer.start, width, 1)
    product(out, start, Matrix(x, x_stride, 1), weights, count, layer.inputs, width)


@compiled
def transpose(w: Pointer, layer: Layer, back: Layer) -> None:
    """Refresh `back`, the layer with a bias of zero that computes dx = dy Wᵀ."""
    source, target = w + layer.start, w + back.start
    for j in range(back.inputs):
        for i in range(back.outputs):
            target[j * padded(back.outputs) + i] = source[i * padded(layer.outputs) + j]


@compiled
def input_gradient(
    dx: Pointer, dy: Pointer, stride: int, count: int, w: Pointer, layer: Layer, back: Layer
) -> None:
    """dX = dY Wᵀ. Columns that would leave a vector almost empty are dot products instead."""
    few = back.outputs % LANES if back.outputs % LANES < LANES // 4 else 0
    width, whole = padded(layer.outputs), back.outputs - few
    out, start = Matrix(dx, stride, 1), Matrix(w + bias(back), 0, 1)
    weights = Matrix(w + back.start, padded(back.outputs), 1)
    product(out, start, Matrix(dy, stride, 1), weights, count, back.inputs, padded(whole))
    for n in range(count if few else 0):
        for i in range(whole, back.outputs):
            row, terms = w + (layer.start + i * width), simd.splat(0.0)
            for j in range(0, width, LANES):
                terms = simd.fma(load(dy, n * stride + j), load(row, j), terms)
            dx[n * stride + i] = simd.total(terms)


@compiled
def weight_gradient(
    dy: Pointer, dy_stride: int, x: Pointer, x_stride: int, count: int, dw: Pointer, layer: Layer
) -> None:
    """dW += Xᵀ dY and db += Σ dY, over `count` rows."""
    width, db = padded(layer.outputs), dw + bias(layer)
    out = Matrix(dw + layer.start, width, 1)
    product(out, out, Matrix(x, 1, x_stride), Matrix(dy, dy_stride, 1), layer.inputs, count, width)
    for j in range(0, width, LANES):
        sums = load(db, j)
        for n in range(count):
            sums = sums + load(dy, n * dy_stride + j)
        store(db, j, sums)
