"""Heavy operations on plain tensors. Results stay on the device of their inputs."""

from ble_torch.ops.counting import cooccurrence
from ble_torch.ops.itemsets import closed_itemsets
from ble_torch.ops.maps import procrustes
from ble_torch.ops.measures import association
from ble_torch.ops.similarity import cosine_top_k, csls_top_k, jaccard_top_k
from ble_torch.ops.sparse import Sparse

__all__ = [
    "Sparse",
    "association",
    "closed_itemsets",
    "cooccurrence",
    "cosine_top_k",
    "csls_top_k",
    "jaccard_top_k",
    "procrustes",
]
