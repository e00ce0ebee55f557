"""Short vectors that numba keeps in registers.

numba vectorises a sum along its loop, but stores a running *row* of sums to memory at every
step. These operations let a kernel hold that row in registers. LLVM lowers them to whatever
the processor has. Offsets count elements from the start of a C-ordered array, unchecked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model


class Lanes(types.Type):
    def __init__(self, dtype: types.Float, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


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
        vector, index = running.type, ir.IntType(32)
        loaded = builder.load(_address(context, builder, array, source, start, vector), align=1)
        first = builder.insert_element(ir.Constant(vector, None), scalar, index(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(index, total.count)(None))
        product = builder.fmul(spread, loaded, flags=("contract",))
        return builder.fadd(running, product, flags=("contract",))

    return total(total, total.dtype, array, types.intp), generate


@intrinsic
def store(_: Any, values: Any, array: Any, offset: Any) -> Any:
    """array.flat[offset : offset + len(values)] = values"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, target, start = arguments
        builder.store(vector, _address(context, builder, array, target, start, vector.type), 1)
        return context.get_dummy_value()

    return types.none(values, array, types.intp), generate
