"""What the library tells its user: errors, log lines and progress bars."""

import importlib
import logging
from collections.abc import Iterable
from types import ModuleType
from typing import Any

log = logging.getLogger("ble_torch")


class InputError(ValueError):
    """A fault that the user can mend. The message names the file or option, and the cause."""


def progress(label: str, items: Iterable[Any] | None = None, **options: Any) -> Any:
    """A bar for work that lasts: shown at log level INFO, or on a terminal if no level is set."""
    from tqdm import tqdm

    level = log.getEffectiveLevel()
    disable = None if level == logging.WARNING and not log.level else level > logging.INFO
    return tqdm(items, label, disable=disable, delay=1, mininterval=0.5, leave=False, **options)


def optional(module: str, extra: str, purpose: str) -> ModuleType:
    """Import a module that comes with an extra, or say in one line how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"{purpose} needs the '{extra}' extra: in the checkout, run pip install \".[{extra}]\""
        ) from None
