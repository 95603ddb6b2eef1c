"""An interpreter for the PTX that fastact's kernels compile to.

All threads of a launch run together, as elements of NumPy arrays. Each has its own program
counter, and those that are furthest behind go next.
"""

import re
from functools import reduce
from typing import NamedTuple

import numpy as np

from tests.cuda.instructions import COMPARISONS, ON_FLOATS, ON_INTEGERS, TYPES
from tests.cuda.memory import DeviceError, SharedMemory

WARP = 32


class Instruction(NamedTuple):
    guard: str | None
    opcode: list[str]
    operands: list[str]


class Kernel:
    def __init__(self, ptx, memory):
        self.memory, self.symbols, self.shared_size = memory, {}, 0
        ptx = re.sub(r"//.*", "", ptx)
        for name, size in re.findall(r"\.shared \.align \d+ \.b8 (\w+)\[(\d+)\]", ptx):
            self.symbols[name] = self.shared_size
            self.shared_size += int(size)
        header, body = ptx[ptx.index(".entry") :].split("{", 1)
        self.parameters = {n: TYPES[t] for t, n in re.findall(r"\.param \.(\w+) (\w+)", header)}
        self.most_threads = int(re.search(r"\.maxntid (\d+)", header)[1])
        self.cluster = int(next(iter(re.findall(r"\.reqnctapercluster (\d+)", header)), 1))
        self.code, self.labels = [], {}
        for statement in re.findall(r"[$\w]+:(?!:)|[@.\w][^;]*;", body):
            if statement.endswith(":"):
                self.labels[statement[:-1]] = len(self.code)
            elif not statement.startswith("."):
                guard, opcode, rest = re.match(r"(?:@(\S+)\s+)?([\w.:]+)(.*);", statement).groups()
                operands = re.findall(r"\{.*?\}|[^,\s]+", rest)
                self.code.append(Instruction(guard, opcode.split("."), operands))


class Launch:
    def __init__(self, kernel, grid, threads, arguments):
        assert threads <= kernel.most_threads
        assert [a.itemsize for a in arguments] == [t.itemsize for t in kernel.parameters.values()]
        assert grid[0] % kernel.cluster == 0
        self.kernel = kernel
        self.teams = {"shfl": WARP, "bar": threads, "barrier": threads * kernel.cluster}
        self.everyone = np.arange(grid[0] * grid[1] * threads)
        block, thread = np.divmod(self.everyone.astype(np.uint64), threads)
        y, x = np.divmod(block, grid[0])
        self.registers = {"%tid.x": thread, "%ctaid.x": x, "%ctaid.y": y}
        self.arguments = dict(zip(kernel.parameters, arguments, strict=True))
        self.shared = SharedMemory(grid[0] * grid[1], threads, kernel.shared_size, kernel.cluster)

    @np.errstate(all="ignore")
    def run(self):
        code = self.kernel.code
        joins = {*self.kernel.labels.values(), len(code)}
        counters = np.zeros_like(self.everyone)
        while (counter := self.next_counter(counters)) < len(code):
            here = np.flatnonzero(counters == counter)
            while True:
                guard, opcode, operands = code[counter]
                self.active = here
                if guard:
                    self.active = here[
                        self.read(guard.lstrip("!"), TYPES["pred"]) != ("!" in guard)
                    ]
                counter += 1
                if opcode[0] in ("bra", "ret"):
                    counters[here] = counter
                    counters[self.active] = (
                        self.kernel.labels[operands[0]] if operands else len(code)
                    )
                    break
                self.execute(opcode, operands)
                if counter in joins or code[counter].opcode[0] in self.teams:
                    counters[here] = counter
                    break

    def next_counter(self, counters):
        """The earliest that is not waiting for the rest of its warp, block or cluster."""
        code = self.kernel.code
        for counter in np.unique(counters[counters < len(code)]):
            team = self.teams.get(code[counter].opcode[0], 1)
            arrived = (counters == counter).reshape(-1, team)
            if (arrived.all(axis=1) == arrived.any(axis=1)).all():
                return counter
        if (counters < len(code)).any():
            raise DeviceError("some threads never reach a barrier or a shuffle")
        return len(code)

    def read(self, operand, dtype):
        if operand in self.registers:
            bits = self.registers[operand][self.active]
        elif operand.startswith("{"):
            parts = re.findall(r"[%\w]+", operand)
            size = dtype.itemsize // len(parts)
            pieces = [self.read(part, np.dtype(f"u{size}")).astype(np.uint64) for part in parts]
            bits = reduce(lambda high, low: high << 8 * size | low, reversed(pieces))
        else:
            value = self.kernel.symbols.get(operand)
            if value is None:
                value = int(re.sub("^0[fd]", "0x", operand), 0) % 2**64
            bits = np.full(len(self.active), value, np.uint64)
        return bits != 0 if dtype.kind == "b" else bits.astype(f"u{dtype.itemsize}").view(dtype)

    def write(self, operand, values):
        if operand.startswith("{"):
            parts = re.findall(r"[%\w]+", operand)
            pieces = values.view(f"u{values.itemsize // len(parts)}").reshape(-1, len(parts))
            for part, piece in zip(parts, pieces.T, strict=True):
                self.write(part, piece)
            return
        if values.dtype.kind != "i":  # signed values extend their sign
            values = values.view(f"u{values.itemsize}")
        if operand not in self.registers:
            self.registers[operand] = np.zeros(len(self.everyone), np.uint64)
        self.registers[operand][self.active] = values.astype(np.uint64)

    def address(self, operand):
        base, _, offset = operand.strip("[]").partition("+")
        return self.read(base, TYPES["u64"]) + np.uint64(int(offset or 0) % 2**64)

    def execute(self, opcode, operands):
        if opcode[0] == "barrier":
            self.shared.cluster_barrier(self.active, opcode[2], "relaxed" in opcode)
            return
        dtype, target, sources = TYPES.get(opcode[-1]), operands[0], operands[1:]
        match opcode:
            case ["ld", "param", _]:
                argument = self.arguments[sources[0].strip("[]")]
                self.write(target, np.frombuffer(argument, dtype, 1).repeat(len(self.active)))
            case ["ld" | "st" as direction, "global" | "shared" as space, *_]:
                memory = self.shared if space == "shared" else self.kernel.memory
                place, data = (sources[0], target) if direction == "ld" else (target, sources[0])
                names, addresses = re.findall(r"[-%\w]+", data), self.address(place)
                addresses = addresses % 2**32 if space == "shared" else addresses
                if direction == "st":
                    memory.store(addresses, [self.read(name, dtype) for name in names], self.active)
                else:
                    loaded = memory.load(addresses, dtype, len(names), self.active)
                    for name, values in zip(names, loaded, strict=True):
                        self.write(name, values)
            case ["mapa", "shared::cluster", "u32"]:
                self.write(target, self.shared.mapped(*(self.read(s, dtype) for s in sources)))
            case ["st", "shared::cluster", _]:
                self.shared.send(self.address(target), self.read(sources[0], dtype), self.active)
            case ["cvta", "to", "global", _]:
                self.write(target, self.read(sources[0], dtype))
            case ["bar", "sync"]:
                self.shared.barrier(self.active)
            case ["shfl", "sync", "bfly", "b32"]:
                value, distance, clamp, members = (self.read(source, dtype) for source in sources)
                assert (clamp == WARP - 1).all()
                assert (members == 2**WARP - 1).all()
                self.write(target.split("|")[0], value[np.arange(len(value)) ^ distance])
            case ["setp", comparison, _]:
                self.write(target, COMPARISONS[comparison](*(self.read(s, dtype) for s in sources)))
            case ["selp", _]:
                a, b = (self.read(source, dtype) for source in sources[:2])
                self.write(target, np.where(self.read(sources[2], TYPES["pred"]), a, b))
            case ["cvt", "rn", "f16x2" | "bf16x2" as pair, "f32"]:
                halves = [self.read(s, dtype).astype(TYPES[pair[:-2]]) for s in reversed(sources)]
                self.write(target, np.stack(halves, axis=1).view(np.uint32)[:, 0])
            case ["cvt", "rn", to, _] | ["cvt", to, _]:
                self.write(target, self.read(sources[0], dtype).astype(TYPES[to]))
            case [*name, _]:
                compute = (ON_FLOATS if dtype.kind == "f" else ON_INTEGERS)[".".join(name)]
                self.write(target, compute(*(self.read(source, dtype) for source in sources)))
