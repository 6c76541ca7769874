import random
import re

from ble_kernels.cpu.chunks import Numbering


def test_chunks_are_numbered_as_a_dict_would_while_the_table_grows():
    draw, numbering, known = random.Random(0), Numbering(), {b"\n": 0}
    numbering._start(8)
    for size in 0, 5, 300, 30_000, 10:
        letters = draw.choices(
            ["a", "!", "é", "\x7f", "語", " ", "\n", "\0"], [40, *[2] * 7], k=size
        )
        text = "".join(letters).encode()
        before = len(known)
        chunks = re.findall(rb"[^\0- ]+|\n", text)
        expected = [known.setdefault(chunk, len(known)) for chunk in chunks]
        ids, new = numbering(text)
        assert ids.tolist() == expected
        assert new == list(known)[before:]
