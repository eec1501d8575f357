"""Machine-level operations that Numba does not offer. For compiled code only."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils


@extending.intrinsic
def choose(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """`if_true if condition else if_false` for integers, as a conditional move, never a branch."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


@extending.intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of a word's lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), generate


@extending.intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the processor's cache. Harmless for any index."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        first = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        size = context.get_abi_sizeof(data.type.pointee)
        read_keep_data = [cgutils.int32_t(flag) for flag in (0, 3, 1)]
        for offset in [*range(0, size, 64), size - 1] if size > 8 else [0]:
            builder.call(function, [builder.gep(first, [cgutils.intp_t(offset)]), *read_keep_data])

    return types.void(array, types.int64), generate


@extending.intrinsic
def copy_bytes(typing: Any, target: Any, source: Any, count: Any) -> Any:
    """Copy memory between two addresses."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, source = (builder.inttoptr(arg, cgutils.voidptr_t) for arg in args[:2])
        cgutils.raw_memcpy(builder, target, source, args[2], 1)

    return types.void(types.int64, types.int64, types.int64), generate


@extending.intrinsic
def clock_ticks(typing: Any) -> Any:
    """The processor's cycle counter: cheap enough to read around every decision."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        counter = ir.FunctionType(ir.IntType(64), [])
        name = "llvm.readcyclecounter"
        return builder.call(cgutils.get_or_insert_function(builder.module, counter, name), [])

    return types.int64(), generate


@extending.intrinsic
def call_method(typing: Any, method: Any, owner: Any, argument: Any) -> Any:
    """Call `owner.method(argument)`, given by the addresses from `method_address` and the owner.

    One compiled loop can thus drive any policy. The method returns nothing; it may raise.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kinds = (argument, argument)  # to LLVM, every struct is the same pointer
        kind = context.call_conv.get_function_type(types.none, kinds)
        function = builder.inttoptr(args[0], kind.as_pointer())
        values = (builder.inttoptr(args[1], args[2].type), args[2])
        status, _ = context.call_conv.call_function(builder, function, types.none, kinds, values)
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)

    return types.void(types.int64, types.int64, argument), generate


def method_address(owner: type, name: str, argument: type) -> int:
    """Compile a method of one struct class that takes another, for `call_method`."""
    method = getattr(owner, name)
    signature = (owner._numba_type_, argument._numba_type_)  # type: ignore[attr-defined]
    method.compile(signature)
    result = method.overloads[signature]
    if result.signature.return_type != types.none:
        raise TypeError(f"{name} must return nothing")
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
