"""Finding by a few letters."""

import re
from collections.abc import Sequence


def ranked(typed: str, texts: Sequence[str]) -> list[int]:
    """The indexes of the lower-case texts that hold each typed word's letters in order, best first."""
    words = typed.lower().split()
    patterns = [
        re.compile("".join(f"[^{re.escape(letter)}]*+({re.escape(letter)})" for letter in word[:40]))
        for word in words
    ]
    scored = []
    for at, text in enumerate(texts):
        cost = 0
        for word, pattern in zip(words, patterns, strict=True):
            if (start := text.find(word)) >= 0:
                cost += 0 if start == 0 else 2 if text[start - 1].isalnum() else 1
            elif match := pattern.match(text):
                cost += 10 + match.end() - match.start(1)
            else:
                break
        else:
            scored.append((cost, at))
    return [at for _, at in sorted(scored)]
