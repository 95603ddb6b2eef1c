"""Load and store an operand's packets, converting between its type and the working one."""

from llvmlite import ir

from fastact.backends.cuda.blueprint import Access
from fastact.backends.cuda.scalars import GLOBAL, Scalars
from fastact.backends.cuda.views import PACKET_BYTES
from fastact.backends.llvm.emitter import I32

I64, F32, F64 = ir.IntType(64), ir.FloatType(), ir.DoubleType()
_HALVES = {"float16": "f16", "bfloat16": "bf16"}


class Operand:
    def __init__(
        self,
        scalars: Scalars,
        access: Access,
        argument: ir.Value,
        width: int,
        stride: ir.Value,
        marked: ir.Value | None,
    ) -> None:
        """`stride` is from one packet to the next. The `marked` index is told from all others."""
        self._marked = marked
        self._scalars, self._builder, self._access = scalars, scalars.builder, access
        self._argument, self.width, self._stride = argument, width, stride
        self._item = ir.IntType(8 * access.size)
        # A packed packet moves as vectors of words, or LLVM would split the access up.
        size = width * access.size
        self._word = ir.IntType(8 * max(access.size, min(size, 4)))
        self._vector = ir.VectorType(self._word, 8 * min(size, PACKET_BYTES) // self._word.width)

    def load(self, offset: ir.Value, role: str) -> list[ir.Value]:
        """As an "input", a "mask" or an "index"."""
        builder, way, is_mask = self._builder, self._access.way, role == "mask"
        if way == "by value":
            value = self._argument
            return [
                builder.fcmp_ordered("!=", value, value.type(0)) if is_mask else value
            ] * self.width
        count = 1 if way == "repeated" else self.width
        if self._access.type == "ramp":
            items = [builder.ptrtoint(pointer, I64) for pointer in self._pointers(offset, count)]
        elif way == "packed":
            items = self._load_packed(offset)
        else:
            items = [builder.load(pointer) for pointer in self._pointers(offset, count)]
        convert = {"input": self._widened, "mask": self._is_set, "index": self._index}[role]
        values = list(map(convert, items))
        return values * (self.width // len(values))

    def store(self, offset: ir.Value, values: list[ir.Value]) -> None:
        builder = self._builder
        if self._access.way != "packed":
            for value, pointer in zip(values, self._pointers(offset, len(values)), strict=True):
                builder.store(self._narrowed(self._item, value), pointer)
            return
        vector, share = self._vector(None), len(values) // self._vector.count
        for index in range(self._vector.count):
            word = self._narrowed(self._word, *values[index * share : (index + 1) * share])
            vector = builder.insert_element(vector, word, I32(index))
        builder.store(vector, self._pointer(offset, self._vector), align=PACKET_BYTES)

    def _pointer(self, offset: ir.Value, type: ir.Type) -> ir.Value:
        builder = self._builder
        address = builder.add(self._argument, builder.sext(offset, self._argument.type))
        return builder.inttoptr(address, type.as_pointer(GLOBAL))

    def _pointers(self, offset: ir.Value, count: int) -> list[ir.Value]:
        builder, index = self._builder, offset.type
        stride = builder.ashr(self._stride, index(self.width.bit_length() - 1))
        steps = (builder.mul(stride, index(i)) for i in range(count))
        return [self._pointer(builder.add(offset, step), self._item) for step in steps]

    def _load_packed(self, offset: ir.Value) -> list[ir.Value]:
        builder, word, size = self._builder, self._word, self.width * self._access.size
        items = []
        for start in range(0, size, PACKET_BYTES):
            pointer = self._pointer(builder.add(offset, offset.type(start)), self._vector)
            vector = builder.load(pointer, align=min(size, PACKET_BYTES))
            for index in range(self._vector.count):
                bits = builder.extract_element(vector, I32(index))
                shifts = range(0, word.width, self._item.width)
                items += [builder.trunc(builder.lshr(bits, word(s)), self._item) for s in shifts]
        return items

    def _is_set(self, item: ir.Value) -> ir.Value:
        return self._builder.icmp_unsigned("!=", item, item.type(0))

    def _index(self, item: ir.Value) -> ir.Value:
        """A wild one becomes -1, so that it stays out of range, or -2 if it is the marked one."""
        builder, integers = self._builder, self._scalars.integers
        wide = (builder.zext if self._access.type.startswith("u") else builder.sext)(item, I64)
        wild = builder.select(builder.icmp_unsigned("==", wide, self._marked), I64(-2), I64(-1))
        index = builder.select(builder.icmp_unsigned("<", wide, I64(2**31)), wide, wild)
        return builder.bitcast(builder.trunc(index, integers), self._scalars.type)

    def _widened(self, item: ir.Value) -> ir.Value:
        builder, kind, working = self._builder, self._access.type, self._scalars.type
        if kind == "bool":
            return builder.select(self._is_set(item), working(1), working(0))
        if "int" in kind:
            return (builder.uitofp if kind.startswith("u") else builder.sitofp)(item, working)
        if kind == "float16":
            value = self._scalars.instruction("cvt.f32.f16", F32, item)
        elif kind == "bfloat16":
            value = builder.bitcast(builder.shl(builder.zext(item, I32), I32(16)), F32)
        else:
            value = builder.bitcast(item, F32 if kind == "float32" else F64)
        return (builder.fpext if working == F64 else builder.fptrunc)(value, working)

    def _narrowed(self, bits: ir.Type, *values: ir.Value) -> ir.Value:
        """The bits of one value, or of two halves side by side."""
        if self._access.type not in _HALVES:
            return self._builder.bitcast(*values, bits)
        half = _HALVES[self._access.type] + ("x2" if len(values) == 2 else "")
        return self._scalars.instruction(f"cvt.rn.{half}.f32", bits, *reversed(values))
