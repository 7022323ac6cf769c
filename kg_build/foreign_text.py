"""Telling that a text is plainly not English, before an English pipeline makes nonsense of it."""

import re

from newsdata.word_sets import words

SAMPLE = 2_000
FEWEST_FOREIGN_WORDS = 3

# The small words inside a name: Oscar de la Hoya.
PARTICLES = re.compile(
    r"(?<=\w )(?:(?:de|del|della|da|di|du|la|le|van|von|der|den|al|el) )+(?=[A-Z])"
)
LOWER_CASE_WORD = re.compile(r"(?<![\w'’./@-])[a-zß-öø-ž]+(?![\w'’/@-])")
LETTER = re.compile(r"[^\W\d_]")
LATIN_LETTER = re.compile(r"[A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ]")

ENGLISH = words("""
the of and to is was that with on by from it he she they has have had are were be been said says
this but not his her their its will would after over as who what how why you we new about into out
up
""")
# Frequent words of other languages in the Latin script, less those that English has too.
FOREIGN = words("""
og på til af av er det ikke med fra har som om efter etter kan skal vil sig seg blev ble så når hvor
nu nå att och är för från inte ett den en et un une der das und ist nicht mit von für auf dem des
ein eine im zu sich bei nach wird aus über auch het een van voor niet zijn op naar bij ook dat de la
le les du est dans pour sur au aux qui que avec à el los las del por con para una se su más es al il
di che della nel è sono gli dei alla da em não uma dos os ao na ja ei oli että się nie że jest w z
je za od și în cu pe ve bir bu için ile yang dan untuk dengan của và
""")


def is_foreign(text: str) -> bool:
    """Whether most letters are of another script, or the small words are another language's.

    Words with a capital do not count, so foreign names do not. A short title may pass for English.
    """
    sample = text[:SAMPLE]
    if not sample.isascii() and 2 * len(LATIN_LETTER.findall(sample)) < len(LETTER.findall(sample)):
        return True
    small = LOWER_CASE_WORD.findall(PARTICLES.sub("", sample))
    foreign = [word for word in small if word in FOREIGN or not word.isascii()]
    if len(set(foreign)) < FEWEST_FOREIGN_WORDS or 10 * len(foreign) < len(small):
        return False
    return len(foreign) > 3 * sum(word in ENGLISH for word in small)
