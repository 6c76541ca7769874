"""A row-compressed sparse matrix on plain tensors, since torch's own cannot slice or rank."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ble_torch.ops.dispatch import fused
from ble_torch.ops.scatter import add_at


def offsets_of(lengths: Tensor) -> Tensor:
    """lengths [R] -> running total from 0 [R + 1]."""
    return torch.nn.functional.pad(lengths.cumsum(0), (1, 0))


@fused()
def spread(starts: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Every position of some ranges [R], and the range that each belongs to: two of [total]."""
    owners = torch.repeat_interleave(lengths)
    shifts = starts - (lengths.cumsum(0) - lengths)
    return torch.arange(len(owners), device=starts.device) + shifts[owners], owners


def slices(costs: Tensor, limit: int) -> list[slice]:
    """Cut items into runs whose costs [N] add up to about `limit`, or less."""
    if (total := int(costs.sum())) <= limit:
        return [slice(0, len(costs))]
    marks = torch.arange(limit, total + 1, limit, device=costs.device)
    cuts = sorted({0, len(costs), *torch.searchsorted(costs.cumsum(0), marks).tolist()})
    return list(map(slice, cuts, cuts[1:]))


@dataclass(frozen=True, eq=False)
class Sparse:
    """Row r holds values[offsets[r] : offsets[r + 1]], in distinct columns of any order."""

    offsets: Tensor  # [R + 1] int64
    columns: Tensor  # [entries] int32
    values: Tensor  # [entries]
    width: int

    @classmethod
    def from_entries(
        cls, rows: Tensor, columns: Tensor, values: Tensor | None, shape: tuple[int, int]
    ) -> "Sparse":
        """Entries that meet add up. Without values, each counts as 1."""
        width = max(1, shape[1])
        keys = rows.long() * width + columns
        if values is None:
            keys, sums = keys.unique(return_counts=True)
        else:
            keys, places = keys.unique(return_inverse=True)
            sums = add_at(values.new_zeros(len(keys)), places, values)
        offsets = torch.searchsorted(keys, torch.arange(shape[0] + 1, device=keys.device) * width)
        return cls(offsets, (keys % width).int(), sums, shape[1])

    @classmethod
    def from_dense(cls, matrix: Tensor) -> "Sparse":
        rows, columns = matrix.nonzero().T
        offsets = offsets_of(matrix.count_nonzero(1))
        return cls(offsets, columns.int(), matrix[rows, columns], matrix.shape[1])

    @classmethod
    def stack(cls, blocks: list["Sparse"]) -> "Sparse":
        if len(blocks) == 1:
            return blocks[0]
        return cls(
            offsets_of(torch.cat([block.lengths for block in blocks])),
            torch.cat([block.columns for block in blocks]),
            torch.cat([block.values for block in blocks]),
            blocks[0].width,
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    @property
    def device(self) -> torch.device:
        return self.values.device

    @property
    def lengths(self) -> Tensor:
        return self.offsets.diff()

    @property
    def rows(self) -> Tensor:
        """The row of each entry."""
        return torch.repeat_interleave(self.lengths, output_size=len(self.values))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: Tensor | slice) -> "Sparse":
        """A run of rows, or the rows with these ids."""
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self))
            offsets = self.offsets[start : stop + 1]
            run = slice(int(offsets[0]), int(offsets[-1]))
            return Sparse(offsets - offsets[0], self.columns[run], self.values[run], self.width)
        lengths = self.lengths[rows]
        places, _ = spread(self.offsets[rows], lengths)
        return self._entries(offsets_of(lengths), places)

    def _entries(self, offsets: Tensor, places: Tensor) -> "Sparse":
        columns, values = (x.index_select(0, places) for x in (self.columns, self.values))
        return Sparse(offsets, columns, values, self.width)

    def split(self, size: int) -> Iterator["Sparse"]:
        """Blocks of `size` rows."""
        starts = [*self.offsets[:-1:size].tolist(), len(self.values)]
        for row, run in zip(
            range(0, max(1, len(self)), size), map(slice, starts, starts[1:] or starts)
        ):
            offsets = self.offsets[row : row + size + 1] - run.start
            yield Sparse(offsets, self.columns[run], self.values[run], self.width)

    def times(self, table: Tensor, mode: str = "sum") -> Tensor:
        """self @ table [width, D]; or, unweighted, the `mean` or `max` of each row's table rows."""
        weights = self.values if mode == "sum" else None
        return torch.nn.functional.embedding_bag(
            self.columns.long(),
            table,
            self.offsets,
            mode=mode,
            per_sample_weights=weights,
            include_last_offset=True,
        )

    def to(self, device: torch.device | str) -> "Sparse":
        offsets, columns, values = (x.to(device) for x in (self.offsets, self.columns, self.values))
        return Sparse(offsets, columns, values, self.width)

    def with_values(self, values: Tensor) -> "Sparse":
        return replace(self, values=values)

    def where(self, keep: Tensor) -> "Sparse":
        """Only the entries for which keep [entries] is true."""
        kept = keep.nonzero()[:, 0]
        return self._entries(torch.searchsorted(kept, self.offsets), kept)

    def first_columns(self, width: int) -> "Sparse":
        return replace(self.where(self.columns < width), width=width)

    def transposed(self) -> "Sparse":
        """Each row of the result has its columns in rising order."""
        return Sparse(*transpose(self), len(self))

    def dense(self) -> Tensor:
        matrix = self.values.new_zeros(self.shape)
        matrix[self.rows, self.columns.long()] = self.values
        return matrix

    def row_sums(self, values: Tensor | None = None) -> Tensor:
        values = self.values if values is None else values
        if values.dtype == torch.int64:  # whose running total is exact
            return offsets_of(values)[self.offsets].diff()
        return add_at(values.new_zeros(len(self)), self.rows, values)

    def column_sums(self) -> Tensor:
        return add_at(self.values.new_zeros(self.width), self.columns, self.values)

    def row_scaled(self, factors: Tensor) -> "Sparse":
        return self.with_values(self.values * factors[self.rows])

    def unit(self) -> "Sparse":
        """Rows of length 1; a zero row stays zero."""
        return self.row_scaled(self.row_sums(self.values.square()).clamp_min(1e-30).rsqrt())


@fused()
def transpose(matrix: Sparse) -> tuple[Tensor, Tensor, Tensor]:
    """The offsets, columns and values of the transposed matrix."""
    columns, order = matrix.columns.sort(stable=True)
    bounds = torch.arange(matrix.width + 1, device=matrix.device, dtype=columns.dtype)
    return torch.searchsorted(columns, bounds), matrix.rows.int()[order], matrix.values[order]
