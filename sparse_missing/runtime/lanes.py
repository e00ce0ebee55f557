"""Short vectors that numba keeps in registers.

numba vectorises a sum along its loop, but stores a running *row* of sums to memory at every
step. These operations let a kernel hold that row in registers. LLVM lowers them to whatever
the processor has. Offsets count elements from the start of a C-ordered array, unchecked.
"""

from math import gcd
from typing import Any

from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

# Running sums that outgrow the registers spill to memory, so block sizes follow the processor.
WIDE_REGISTERS = bool(binding.get_host_cpu_features().get("avx512f"))
# Callers leave out the typing context, which numba's own annotations do not know.
intrinsic: Any = extending.intrinsic
_INDEX, _FUSED = ir.IntType(32), ("contract",)


class Lanes(types.Type):
    def __init__(self, dtype: types.Float, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    """An array of register-sized vectors: LLVM splits a vector of odd size into scalars."""

    def __init__(self, manager: Any, lanes: Lanes) -> None:
        width = gcd(lanes.count, (512 if WIDE_REGISTERS else 256) // lanes.dtype.bitwidth)
        register = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), width)
        super().__init__(manager, lanes, ir.ArrayType(register, lanes.count // width))


def _addresses(context: Any, builder: Any, kind: Any, array: Any, offset: Any, lanes: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    first = builder.bitcast(builder.gep(data, [offset]), lanes.element.as_pointer())
    return [builder.gep(first, [_INDEX(part)]) for part in range(lanes.count)]


@intrinsic(prefer_literal=True)
def zeros(_: Any, like: Any, count: Any) -> Any:
    """`count` zeros of the array `like`'s type; `count` is a compile-time constant."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return ir.Constant(context.get_value_type(signature.return_type), None)

    return Lanes(like.dtype, count.literal_value)(like, count), generate


def _load(context: Any, builder: Any, kind: Any, array: Any, offset: Any, lanes: Any) -> list[Any]:
    return [
        builder.load(at, align=1) for at in _addresses(context, builder, kind, array, offset, lanes)
    ]


def _split(builder: Any, lanes: Any) -> list[Any]:
    return [builder.extract_value(lanes, part) for part in range(lanes.type.count)]


def _fuse(builder: Any, running: Any, lefts: list[Any], rights: list[Any]) -> Any:
    for part, (old, left, right) in enumerate(
        zip(_split(builder, running), lefts, rights, strict=True)
    ):
        summed = builder.fadd(old, builder.fmul(left, right, flags=_FUSED), flags=_FUSED)
        running = builder.insert_value(running, summed, part)
    return running


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, count: Any) -> Any:
    """array.flat[offset : offset + count]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.Constant(context.get_value_type(signature.return_type), None)
        for part, values in enumerate(
            _load(context, builder, array, arguments[0], arguments[1], lanes.type)
        ):
            lanes = builder.insert_value(lanes, values, part)
        return lanes

    return Lanes(array.dtype, count.literal_value)(array, types.intp, count), generate


@intrinsic
def add_scaled(_: Any, sums: Any, factor: Any, array: Any, offset: Any) -> Any:
    """sums + factor * array.flat[offset : offset + len(sums)]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        running, scalar, source, start = arguments
        register = running.type.element
        first = builder.insert_element(ir.Constant(register, None), scalar, _INDEX(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(_INDEX, register.count)(None))
        values = _load(context, builder, array, source, start, running.type)
        return _fuse(builder, running, [spread] * len(values), values)

    return sums(sums, sums.dtype, array, types.intp), generate


@intrinsic
def add_product(_: Any, sums: Any, left: Any, right: Any) -> Any:
    """sums + left * right"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _fuse(builder, arguments[0], *(_split(builder, side) for side in arguments[1:]))

    return sums(sums, left, right), generate


@intrinsic
def total(_: Any, values: Any) -> Any:
    """The sum of one register's lanes, by folding it in halves."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (vector,) = _split(builder, arguments[0])
        while (half := vector.type.count // 2) > 0:
            picks = (ir.VectorType(_INDEX, half)(list(range(at, at + half))) for at in (0, half))
            vector = builder.fadd(*(builder.shuffle_vector(vector, vector, pick) for pick in picks))
        return builder.extract_element(vector, _INDEX(0))

    return values.dtype(values), generate


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start fetching the cache line of array.flat[offset]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        line = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [line.type, _INDEX, _INDEX, _INDEX])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [line, _INDEX(0), _INDEX(2), _INDEX(1)])
        return context.get_dummy_value()

    return types.none(array, types.intp), generate


@intrinsic
def store(_: Any, values: Any, array: Any, offset: Any) -> Any:
    """array.flat[offset : offset + len(values)] = values"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, target, start = arguments
        places = _addresses(context, builder, array, target, start, vector.type)
        for part, place in enumerate(places):
            builder.store(builder.extract_value(vector, part), place, 1)
        return context.get_dummy_value()

    return types.none(values, array, types.intp), generate
