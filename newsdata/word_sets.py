"""Lists of words, written in the source as running text."""


def words(text: str) -> frozenset[str]:
    """The words between white space."""
    return frozenset(text.split())


def phrases(text: str) -> frozenset[str]:
    """The phrases between commas. A line may break anywhere."""
    return frozenset(" ".join(phrase.split()) for phrase in text.split(","))
