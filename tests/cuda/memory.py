"""Device memory for the PTX interpreter, which checks every access."""

import numpy as np


class DeviceError(Exception):
    """Something that would crash a real kernel, or make its results a matter of luck."""


class GlobalMemory:
    """Allocations far apart in the address space, so that an overrun lands in none of them."""

    SPACING = 40  # bits

    def __init__(self):
        self.blocks = {}
        self.bytes_read = 0

    def allocate(self, size, fill=0xFF):
        """Unless it is told otherwise, new memory holds NaN."""
        number = len(self.blocks) + 1
        self.blocks[number] = np.full(size, fill, np.uint8) if fill else np.zeros(size, np.uint8)
        return number << self.SPACING

    def locate(self, address):
        return self.blocks[address >> self.SPACING], address % (1 << self.SPACING)

    def _cells(self, addresses, dtype, count):
        size = dtype.itemsize * count
        if (addresses % size).any():
            raise DeviceError(f"misaligned access of {size} bytes")
        block = self.blocks.get(int(addresses[0]) >> self.SPACING, np.empty(0, np.uint8))
        offsets = addresses - (addresses[0] >> self.SPACING << self.SPACING)
        if int(offsets.max()) + size > block.size:
            raise DeviceError("out-of-bounds access")
        cells = block[: block.size - block.size % dtype.itemsize].view(dtype)
        return cells, [offsets // dtype.itemsize + i for i in range(count)]

    def load(self, addresses, dtype, count, _):
        cells, places = self._cells(addresses, dtype, count)
        self.bytes_read += len(np.unique(addresses)) * dtype.itemsize * count
        return [cells[place] for place in places]

    def store(self, addresses, values, _):
        cells, places = self._cells(addresses, values[0].dtype, len(values))
        if len(np.unique(addresses)) < len(addresses):
            raise DeviceError("two threads store to one address")
        for place, value in zip(places, values, strict=True):
            cells[place] = value


class SharedMemory:
    """Each block's words, with who last wrote each one since a barrier that it took part in."""

    UNWRITTEN, VISIBLE = -2, -1
    WINDOW = 1 << 24  # between the blocks of a cluster, in a mapped address

    def __init__(self, blocks, threads, size, cluster):
        self.threads, self.cluster = threads, cluster
        self.words = np.zeros((blocks, size // 4), np.uint32)
        self.writers = np.full(self.words.shape, self.UNWRITTEN)
        self.released = np.zeros(self.words.shape, bool)
        self.has_arrived, self.has_started = np.zeros((2, blocks), bool)

    def _places(self, addresses, size, blocks):
        if (addresses % size).any() or int(addresses.max()) + size > 4 * self.words.shape[1]:
            raise DeviceError("misaligned or out-of-bounds access to shared memory")
        return blocks[:, None], (addresses // 4).astype(int)[:, None] + np.arange(size // 4)

    def load(self, addresses, dtype, count, threads):
        places = self._places(addresses, dtype.itemsize * count, threads // self.threads)
        writers = self.writers[places]
        if ((writers != self.VISIBLE) & (writers != threads[:, None])).any():
            raise DeviceError("shared memory is read with no barrier after its write")
        return list(self.words[places].view(dtype).T)

    def store(self, addresses, values, threads, blocks=None):
        blocks = threads // self.threads if blocks is None else blocks
        places = self._places(addresses, values[0].itemsize * len(values), blocks)
        if (self.writers[places] != self.UNWRITTEN).any():
            raise DeviceError("shared memory is written twice")
        self.words[places] = np.stack(values, axis=1).view(np.uint32)
        self.writers[places] = threads[:, None]

    def mapped(self, addresses, ranks):
        return addresses + (ranks + 1) * self.WINDOW

    def send(self, addresses, values, threads):
        """A store to any block of the cluster."""
        windows, addresses = np.divmod(addresses.astype(int), self.WINDOW)
        assert ((windows > 0) & (windows <= self.cluster)).all()
        blocks = threads // self.threads // self.cluster * self.cluster + windows - 1
        if not self.has_started[blocks].all():
            raise DeviceError("a store to a block that may not have started")
        self.store(addresses, [values], threads, blocks)

    def barrier(self, threads):
        blocks = np.unique(threads // self.threads)
        writers = self.writers[blocks]
        is_own = writers // self.threads == blocks[:, None]
        self.writers[blocks] = np.where(is_own, self.VISIBLE, writers)

    def cluster_barrier(self, threads, half, is_relaxed):
        blocks = np.unique(threads // self.threads)
        if (self.has_arrived[blocks] != (half == "wait")).any():
            raise DeviceError("a cluster must arrive and wait in turn")
        self.has_arrived[blocks] = half == "arrive"
        if half == "wait":
            self.has_started[blocks] = True
            self.writers[blocks] = np.where(
                self.released[blocks], self.VISIBLE, self.writers[blocks]
            )
        elif not is_relaxed:
            self.released[blocks] = self.writers[blocks] != self.UNWRITTEN
