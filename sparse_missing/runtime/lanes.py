"""Short vectors that numba keeps in registers, with NumPy's arithmetic and comparisons.

numba stores a running *row* of sums to memory at every step, and spends longer setting up a short
loop than running it. Lanes avoid both, and LLVM lowers them to whatever the processor has.
Offsets count elements from the start of a C-ordered array, unchecked.
"""

import operator
from collections.abc import Callable, Iterable
from functools import partial, reduce
from math import gcd
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from .compiling import VECTOR_BITS

# Running sums that outgrow the registers spill to memory, so block sizes follow the processor.
WIDE_REGISTERS = VECTOR_BITS == 512
# Callers leave out the typing context, which numba's own annotations do not know.
intrinsic: Any = extending.intrinsic
_INT16 = ir.IntType(16)
_INT32 = ir.IntType(32)
_FUSED = ("contract",)  # lets a multiplication and an addition become one instruction
_ARITHMETIC = {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}  # Python's: LLVM's
_COMPARISONS = {operator.lt: "<", operator.gt: ">", operator.eq: "=="}
_PREFETCH_HINTS = [_INT32(0), _INT32(2), _INT32(1)]  # for reading, into the L2 cache, as data


class Lanes(types.Type):
    """`count` numbers of `dtype` or, in a mask, the results of comparing them."""

    def __init__(self, dtype: Any, count: int, is_mask: bool = False) -> None:
        self.dtype = dtype
        self.count = count
        self.is_mask = is_mask
        # LLVM splits a vector of odd size into scalars, so lanes are an array of whole registers.
        self.width = gcd(count, VECTOR_BITS // dtype.bitwidth)
        super().__init__(name=f"Lanes({dtype}, {count}, {is_mask})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = types.boolean if lanes.is_mask else lanes.dtype
        register = ir.VectorType(manager.lookup(element).get_value_type(), lanes.width)
        super().__init__(manager, lanes, ir.ArrayType(register, lanes.count // lanes.width))


def _addresses(context: Any, builder: Any, kind: Any, array: Any, offset: Any, lanes: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    first = builder.bitcast(builder.gep(data, [offset]), lanes.element.as_pointer())
    return [builder.gep(first, [_INT32(part)]) for part in range(lanes.count)]


def _split(builder: Any, lanes: Any) -> list[Any]:
    return [builder.extract_value(lanes, part) for part in range(lanes.type.count)]


def _pick(builder: Any, places: Iterable[int], first: Any, second: Any = None) -> Any:
    """The lanes at `places`, in one register or in two laid end to end."""
    places = list(places)
    indices = ir.VectorType(_INT32, len(places))(places)
    return builder.shuffle_vector(first, second or first, indices)


def _broadcast(builder: Any, scalar: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, _INT32(0))
    return _pick(builder, [0] * count, single)


def _by_register(
    operation: Callable[..., Any], context: Any, builder: Any, signature: Any, arguments: Any
) -> Any:
    """Apply `operation` to each register of the arguments. A scalar stands for every lane."""
    lanes = signature.return_type
    operands = []
    for value, kind in zip(arguments, signature.args, strict=True):
        if isinstance(kind, Lanes):
            operands.append(_split(builder, value))
        else:
            scalar = context.cast(builder, value, kind, lanes.dtype)
            register = _broadcast(builder, scalar, lanes.width)
            operands.append([register] * (lanes.count // lanes.width))
    results = [operation(builder, *registers) for registers in zip(*operands, strict=True)]
    return cgutils.pack_array(builder, results)


def _define_operator(function: Any, operation: Callable[..., Any], gives_mask: bool) -> None:
    def result_type(left: Any, right: Any) -> Lanes | None:
        lanes = left if isinstance(left, Lanes) else right
        return Lanes(lanes.dtype, lanes.count, gives_mask) if isinstance(lanes, Lanes) else None

    type_callable(function)(lambda _: result_type)
    for operands in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
        lower_builtin(function, *operands)(partial(_by_register, operation))


def _compare(symbol: str, builder: Any, left: Any, right: Any) -> Any:
    return builder.fcmp_ordered(symbol, left, right)


def _define_operators() -> None:
    for name, instruction in _ARITHMETIC.items():
        operation = partial(getattr(ir.IRBuilder, instruction), flags=_FUSED)
        _define_operator(getattr(operator, name), operation, gives_mask=False)
        _define_operator(getattr(operator, f"i{name}"), operation, gives_mask=False)
    for function, symbol in _COMPARISONS.items():
        _define_operator(function, partial(_compare, symbol), gives_mask=True)
    _define_operator(operator.and_, ir.IRBuilder.and_, gives_mask=True)


_define_operators()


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
        addresses = _addresses(context, builder, array, source, start, lanes)
        return cgutils.pack_array(builder, [builder.load(each, align=1) for each in addresses])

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
def where(_: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    result = Lanes(mask.dtype, mask.count)
    return result(mask, if_true, if_false), partial(_by_register, ir.IRBuilder.select)


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(_compare(">", builder, left, right), left, right)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """The larger in each lane, or `right` if either is NaN."""
    return left(left, right), partial(_by_register, _larger)


def _fold(operation: Callable[..., Any], builder: Any, lanes: Any, width: int) -> Any:
    """Combine the registers, and then their halves, until `width` lanes are left."""
    register = reduce(partial(operation, builder), _split(builder, lanes))
    while (half := register.type.count // 2) >= width:
        low = _pick(builder, range(half), register)
        high = _pick(builder, range(half, 2 * half), register)
        register = operation(builder, low, high)
    return register


def _fold_to_scalar(
    operation: Callable[..., Any], context: Any, builder: Any, signature: Any, arguments: Any
) -> Any:
    return builder.extract_element(_fold(operation, builder, arguments[0], 1), _INT32(0))


@intrinsic
def total(_: Any, values: Any) -> Any:
    return values.dtype(values), partial(_fold_to_scalar, ir.IRBuilder.fadd)


@intrinsic
def largest(_: Any, values: Any) -> Any:
    return values.dtype(values), partial(_fold_to_scalar, _larger)


@intrinsic
def totals(_: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """The four totals as four lanes, in half the steps that they take one by one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def add_picked(places: list[int], others: list[int], *pair: Any) -> Any:
            return builder.fadd(_pick(builder, places, *pair), _pick(builder, others, *pair))

        registers = [_fold(ir.IRBuilder.fadd, builder, lanes, 4) for lanes in arguments]
        low = add_picked([0, 4, 2, 6], [1, 5, 3, 7], *registers[:2])
        high = add_picked([0, 4, 2, 6], [1, 5, 3, 7], *registers[2:])
        return cgutils.pack_array(builder, [add_picked([0, 1, 4, 5], [2, 3, 6, 7], low, high)])

    return Lanes(first.dtype, 4)(first, second, third, fourth), generate


@intrinsic
def add_pair_products(_: Any, sums: Any, left: Any, right: Any) -> Any:
    """sums + left * right, for int32s that each hold two int16s and multiply as a dot product."""

    def operation(builder: Any, running: Any, *factors: Any) -> Any:
        n_halves = 2 * running.type.count
        halves = [builder.bitcast(factor, ir.VectorType(_INT16, n_halves)) for factor in factors]
        widened = [builder.sext(half, ir.VectorType(_INT32, n_halves)) for half in halves]
        # LLVM recognises these steps as one instruction (pmaddwd).
        products = builder.mul(*widened)
        even = _pick(builder, range(0, n_halves, 2), products)
        odd = _pick(builder, range(1, n_halves, 2), products)
        return builder.add(running, builder.add(even, odd))

    return sums(sums, left, right), partial(_by_register, operation)


@intrinsic
def to_float(_: Any, values: Any) -> Any:
    """From int32 to float32."""

    def operation(builder: Any, register: Any) -> Any:
        return builder.sitofp(register, ir.VectorType(ir.FloatType(), values.width))

    return Lanes(types.float32, values.count)(values), partial(_by_register, operation)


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
