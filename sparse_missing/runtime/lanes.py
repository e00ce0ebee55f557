"""Short vectors that numba keeps in registers.

numba vectorises a sum along its loop, but stores a running *row* of sums to memory at every
step. These operations let a kernel hold that row in registers. LLVM lowers them to whatever
the processor has. Offsets count elements from the start of a C-ordered array, unchecked.
"""

from collections.abc import Iterable
from math import gcd
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

from .compiling import VECTOR_BITS

# Running sums that outgrow the registers spill to memory, so block sizes follow the processor.
WIDE_REGISTERS = VECTOR_BITS == 512
# Callers leave out the typing context, which numba's own annotations do not know.
intrinsic: Any = extending.intrinsic
_INT16 = ir.IntType(16)
_INT32 = ir.IntType(32)
_FUSED = ("contract",)  # lets a multiplication and an addition become one instruction
_PREFETCH_HINTS = [_INT32(0), _INT32(2), _INT32(1)]  # for reading, into the L2 cache, as data


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype = dtype
        self.count = count
        super().__init__(name=f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    """An array of register-sized vectors: LLVM splits a vector of odd size into scalars."""

    def __init__(self, manager: Any, lanes: Lanes) -> None:
        width = gcd(lanes.count, VECTOR_BITS // lanes.dtype.bitwidth)
        register = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), width)
        super().__init__(manager, lanes, ir.ArrayType(register, lanes.count // width))


def _addresses(context: Any, builder: Any, kind: Any, array: Any, offset: Any, lanes: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    first = builder.bitcast(builder.gep(data, [offset]), lanes.element.as_pointer())
    return [builder.gep(first, [_INT32(part)]) for part in range(lanes.count)]


def _load(context: Any, builder: Any, kind: Any, array: Any, offset: Any, lanes: Any) -> list[Any]:
    addresses = _addresses(context, builder, kind, array, offset, lanes)
    return [builder.load(address, align=1) for address in addresses]


def _split(builder: Any, lanes: Any) -> list[Any]:
    return [builder.extract_value(lanes, part) for part in range(lanes.type.count)]


def _join(builder: Any, registers: list[Any]) -> Any:
    return cgutils.pack_array(builder, registers)


def _pick(builder: Any, register: Any, places: Iterable[int]) -> Any:
    places = list(places)
    return builder.shuffle_vector(register, register, ir.VectorType(_INT32, len(places))(places))


def _broadcast(builder: Any, scalar: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, _INT32(0))
    return _pick(builder, single, [0] * count)


def _multiply_add(builder: Any, sums: Any, lefts: list[Any], rights: list[Any]) -> Any:
    results = []
    for old, left, right in zip(_split(builder, sums), lefts, rights, strict=True):
        product = builder.fmul(left, right, flags=_FUSED)
        results.append(builder.fadd(old, product, flags=_FUSED))
    return _join(builder, results)


@intrinsic(prefer_literal=True)
def zeros(_: Any, like: Any, count: Any) -> Any:
    """`count` zeros of the array `like`'s type; `count` is a compile-time constant."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return ir.Constant(context.get_value_type(signature.return_type), None)

    return Lanes(like.dtype, count.literal_value)(like, count), generate


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, count: Any) -> Any:
    """array.flat[offset : offset + count]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, start, _ = arguments
        lanes = context.get_value_type(signature.return_type)
        return _join(builder, _load(context, builder, array, source, start, lanes))

    return Lanes(array.dtype, count.literal_value)(array, types.intp, count), generate


@intrinsic
def store(_: Any, values: Any, array: Any, offset: Any) -> Any:
    """array.flat[offset : offset + len(values)] = values"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, target, start = arguments
        addresses = _addresses(context, builder, array, target, start, lanes.type)
        for register, address in zip(_split(builder, lanes), addresses, strict=True):
            builder.store(register, address, align=1)
        return context.get_dummy_value()

    return types.none(values, array, types.intp), generate


@intrinsic
def add_scaled(_: Any, sums: Any, factor: Any, array: Any, offset: Any) -> Any:
    """sums + factor * array.flat[offset : offset + len(sums)]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        running, scalar, source, start = arguments
        factors = _broadcast(builder, scalar, running.type.element.count)
        values = _load(context, builder, array, source, start, running.type)
        return _multiply_add(builder, running, [factors] * len(values), values)

    return sums(sums, sums.dtype, array, types.intp), generate


@intrinsic
def add_product(_: Any, sums: Any, left: Any, right: Any) -> Any:
    """sums + left * right"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        running, lefts, rights = arguments
        return _multiply_add(builder, running, _split(builder, lefts), _split(builder, rights))

    return sums(sums, left, right), generate


@intrinsic
def add_pair_products(_: Any, sums: Any, pair: Any, array: Any, offset: Any) -> Any:
    """As `add_scaled`, for int32s that each hold two int16s and multiply as a dot product."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        running, scalar, source, start = arguments
        n_halves = 2 * running.type.element.count

        def unpack(register: Any) -> Any:
            halves = builder.bitcast(register, ir.VectorType(_INT16, n_halves))
            return builder.sext(halves, ir.VectorType(_INT32, n_halves))

        factors = unpack(_broadcast(builder, scalar, running.type.element.count))
        values = _load(context, builder, array, source, start, running.type)
        results = []
        for old, register in zip(_split(builder, running), values, strict=True):
            # LLVM recognises these steps as one instruction (pmaddwd).
            products = builder.mul(unpack(register), factors)
            even = _pick(builder, products, range(0, n_halves, 2))
            odd = _pick(builder, products, range(1, n_halves, 2))
            results.append(builder.add(old, builder.add(even, odd)))
        return _join(builder, results)

    return sums(sums, types.int32, array, types.intp), generate


@intrinsic
def to_float(_: Any, values: Any, factor: Any) -> Any:
    """factor * values, from int32 to float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers, scalar = arguments
        factors = _broadcast(builder, scalar, integers.type.element.count)
        floats = [builder.sitofp(register, factors.type) for register in _split(builder, integers)]
        return _join(builder, [builder.fmul(register, factors) for register in floats])

    return Lanes(types.float32, values.count)(values, types.float32), generate


@intrinsic
def total(_: Any, values: Any) -> Any:
    """The sum of one register's lanes, by folding it in halves."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (register,) = _split(builder, arguments[0])
        while (half := register.type.count // 2) > 0:
            low = _pick(builder, register, range(half))
            high = _pick(builder, register, range(half, 2 * half))
            register = builder.fadd(low, high)
        return builder.extract_element(register, _INT32(0))

    return values.dtype(values), generate


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start fetching the cache line of array.flat[offset]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, start = arguments
        data = context.make_array(array)(context, builder, source).data
        line = builder.bitcast(builder.gep(data, [start]), ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [line.type, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [line, *_PREFETCH_HINTS])
        return context.get_dummy_value()

    return types.none(array, types.intp), generate
