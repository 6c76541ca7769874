"""Sums into given places, in a fixed order where that is asked for."""

from torch import Tensor

from ble_torch.ops import runtime


def add_at(total: Tensor, places: Tensor, values: Tensor) -> Tensor:
    """total[places[i]] += values[i], for places [N] that may repeat. Returns `total`."""
    if runtime.current().deterministic and total.device.type != "cpu" and total.is_floating_point():
        # On a GPU this sorts first, where index_add_ rounds in whichever order its threads come.
        return total.index_put_((places.long(),), values, accumulate=True)
    return total.index_add_(0, places.long(), values)
