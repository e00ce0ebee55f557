"""Short vectors that numba keeps in registers.

numba vectorises a sum along its loop, but stores a running *row* of sums to memory at every
step. These operations let a kernel hold that row in registers. LLVM lowers them to whatever
the processor has. Offsets count elements from the start of a C-ordered array, unchecked.
"""

from math import gcd
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic, models, register_model

# Running sums that outgrow the registers spill to memory, so block sizes follow the processor.
WIDE_REGISTERS = bool(binding.get_host_cpu_features().get("avx512f"))
_INDEX = ir.IntType(32)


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


@intrinsic
def add_scaled(_: Any, total: Any, factor: Any, array: Any, offset: Any) -> Any:
    """total + factor * array.flat[offset : offset + len(total)]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        running, scalar, source, start = arguments
        register = running.type.element
        first = builder.insert_element(ir.Constant(register, None), scalar, _INDEX(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(_INDEX, register.count)(None))
        places = _addresses(context, builder, array, source, start, running.type)
        for part, place in enumerate(places):
            product = builder.fmul(spread, builder.load(place, align=1), flags=("contract",))
            summed = builder.fadd(
                builder.extract_value(running, part), product, flags=("contract",)
            )
            running = builder.insert_value(running, summed, part)
        return running

    return total(total, total.dtype, array, types.intp), generate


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
