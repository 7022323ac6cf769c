"""Who said what: from the quotation marks to the rows of the `quotes` table."""

import polars as pl
import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Doc

from kg_build.parsing import parse
from kg_build.quotes.component import find_quotes
from kg_build.quotes.marks import quotations
from kg_build.quotes.table import quote_rows

QUILL, REED, MICROSOFT = "Ada Quill", "Tom Reed", "Microsoft"
WORDS = "We will not give up"
SAID = f'"{WORDS},"'


def said(doc: Doc) -> list[tuple[str | None, str, bool]]:
    """Each quote's name, words and whether it is direct."""
    text = doc.text
    return [
        (q.name and text[slice(*q.name)], text[slice(*q.words)], q.direct) for q in doc._.quotes
    ]


@pytest.mark.parametrize(
    ("text", "inside"),
    [
        ('A "one two," b “three” c', ["one two,", "three"]),
        ("A ``one two,'' b `three' c ‘four’ d", ["one two,", "three", "four"]),
        ("'The players' wages aren't safe,' she said.", ["The players' wages aren't safe,"]),
        ("In the '90s the fans' rock 'n' roll was Quill's.", []),
        ("\"He shouted 'stop' and ran,\" she said.", ["He shouted 'stop' and ran,"]),
        ('"He shouted "stop" and ran," she said.', ['He shouted "stop" and ran,']),
        ('"One.\n\n"Two.\n\n"Three," she said.', ["One.", "Two.", "Three,"]),
        ('"One. "Two," she said.', ["One.", "Two,"]),
        ('She said: "One. The writer goes on.\n\nA 12" disc, "two".', ["two"]),
        ("„Eins“ und »zwei« et « trois » och ”fyra”", ["Eins", "zwei", "trois", "fyra"]),
        ('"" and " "', []),
    ],
)
def test_marks(nlp, text, inside):
    found = quotations(nlp.make_doc(text))
    assert [text[start:end] for one in found for start, end in one.parts] == inside


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{SAID} Ada Quill said.", [(QUILL, WORDS, True)]),
        (f"{SAID} said chairman and chief executive Ada Quill.", [(QUILL, WORDS, True)]),
        (f"{SAID} the firm's chairman, Ada Quill, told Reuters.", [(QUILL, WORDS, True)]),
        (f"{SAID} Microsoft said in a statement.", [(MICROSOFT, WORDS, True)]),
        (f"{SAID} according to Ada Quill.", [(QUILL, WORDS, True)]),
        (f"{SAID} Ada Quill was quoted as saying.", [(QUILL, WORDS, True)]),
        (f'Ada Quill told Tom Reed: "{WORDS}."', [(QUILL, f"{WORDS}.", True)]),
        (f'Ada Quill was blunt:\n\n"{WORDS}."', [(QUILL, f"{WORDS}.", True)]),
        (f'Ada Quill rejected the offer. "{WORDS}."', [(QUILL, f"{WORDS}.", True)]),
        ('Ada Quill rejected the offer. "Critics of Quill have long disagreed."', []),
        (
            f'Ada Quill emailed supporters saying: "{WORDS}."',
            [(QUILL, f"{WORDS}.", True)],
        ),
        (f"Ada Quill met Tom Reed. {SAID} he said.", [(REED, WORDS, True)]),
        (f"Ada Quill met Tom Reed. {SAID} she said.", [(QUILL, WORDS, True)]),
        (
            '"Why should we go?" Ada Quill asked. "We like it here."',
            [(QUILL, "Why should we go?", True), (QUILL, "We like it here.", True)],
        ),
        (
            '"We are tired.\n\n"But we go on," said Ada Quill.\n\n"Nothing will stop us."',
            [
                (QUILL, "We are tired.", True),
                (QUILL, "But we go on", True),
                (QUILL, "Nothing will stop us.", True),
            ],
        ),
        (
            '"The plan," Ada Quill said, "is dead."',
            [(QUILL, 'The plan," Ada Quill said, "is dead.', True)],
        ),
        ("Ada Quill said that the plan had failed.", [(QUILL, "the plan had failed", False)]),
        ("The plan has failed, Ada Quill said.", [(QUILL, "The plan has failed", False)]),
        ("According to Ada Quill, the plan has failed.", [(QUILL, "the plan has failed", False)]),
        ('Ada Quill said the plan was "a mess".', [(QUILL, 'the plan was "a mess"', False)]),
        (
            'Tom Reed denied that he was "a liar and a cheat".',
            [(REED, 'denied that he was "a liar and a cheat"', False)],
        ),
        (f'Tom Reed said yes, but Ada Quill was blunt: "{WORDS}."', [(QUILL, f"{WORDS}.", True)]),
        (f'"{WORDS}." — Ada Quill', [(QUILL, f"{WORDS}.", True)]),
        (
            'They doubt Ada Quill\'s promise of "a fresh start for all".',
            [(QUILL, 'Ada Quill\'s promise of "a fresh start for all"', False)],
        ),
        (f"{SAID} a Microsoft spokesman said.", [(MICROSOFT, WORDS, True)]),
    ],
)
def test_speech_has_its_speaker(nlp, text, expected):
    assert said(nlp(text)) == expected


@pytest.mark.parametrize(
    ("text", "speaker"),
    [
        (f"Tom Reed was arrested. {SAID} a police spokesman said.", "a police spokesman"),
        (f"{SAID} said a spokesman for Tom Reed.", "a spokesman for Tom Reed"),
        (f"{SAID} Tom Reed's lawyer said.", "Tom Reed's lawyer"),
        (f"{SAID} a spokesman for the minister, Tom Reed, said.", "a spokesman for the minister"),
        (f"{SAID} a Microsoft employee said.", "a Microsoft employee"),
        (f"Tom Reed left. A whistleblower said it was late. {SAID} he added.", "he"),
        (f"Tom Reed and John Lund met on Monday. {SAID} he said.", "he"),
        (f"Tom Reed criticised the law. {SAID} the prime minister said.", "the prime minister"),
        ('Tom Reed was jailed. "Tom Reed is a danger to us all," he said.', "he"),
        (f"{SAID} Ada Quill and Tom Reed said.", QUILL),
    ],
)
def test_an_unnamed_or_unsure_speaker_is_nobody_nearby(nlp, text, speaker):
    (quote,) = nlp(text)._.quotes
    assert (text[slice(*quote.speaker)], quote.name) == (speaker, None)


@pytest.mark.parametrize(
    "text",
    [
        'Ada Quill starred in "The Long Way Home" last year.',
        'Ada Quill wrote "The Long Way Home" in 2001.',
        'Ada Quill paid a so-called "golden handshake fee" to staff.',
        'Ada Quill visited the "ghost town of the north" on Monday.',
        f'Ada Quill never said "{WORDS}."',
        f'Ada Quill did not say: "{WORDS}."',
        "Ada Quill did not say that the plan had failed.",
        f'Ada Quill denied saying "{WORDS}."',
        f'Ada Quill is alleged to have said: "{WORDS}."',
        f'Ada Quill will say on Monday: "{WORDS}."',
        f'If Ada Quill says "{WORDS}", the strike goes on.',
        f'Ada Quill was told: "{WORDS}."',
        f'Ada Quill was wrongly quoted as saying: "{WORDS}."',
        f'A website claimed that Ada Quill said: "{WORDS}."',
        f"{SAID} Ada Quill said in the post. The quote was invented.",
        f'Ada Quill: "{WORDS}"\n\nA fake quote spread on Monday. {SAID} Ada Quill says in it.',
        f'Ada Quill was arrested on Monday. "{WORDS}."',
        "Analysts said that the plan had failed.",
    ],
)
def test_no_quote_is_given_to_someone_who_may_not_have_said_it(nlp, text):
    assert [quote for quote in said(nlp(text)) if quote[0]] == []


def test_a_denial_is_a_quote_and_the_words_denied_are_not(nlp):
    text = f'{SAID} Ada Quill said, according to the blog.\n\n"I never said that," Ada Quill said.'
    assert said(nlp(text)) == [(QUILL, "I never said that", True)]


def test_each_turn_of_a_transcript_is_its_own_speaker_s(nlp):
    text = (
        'Tom Reed said:\n\n"QUILL: Will you go?\n\n"REED: No.\n\n"(LAUGHTER)\n\n"I like it here."'
    )
    turns = [(text[slice(*q.speaker)], text[slice(*q.words)]) for q in nlp(text)._.quotes]
    assert turns == [("QUILL", "Will you go?"), ("REED", "No."), ("REED", "I like it here.")]


def test_an_answer_is_not_given_to_who_asked(nlp):
    text = '"Will you resign?" asked Tom Reed.\n\n"No, I will not."'
    assert said(nlp(text)) == [(REED, "Will you resign?", True)]


@pytest.mark.parametrize("marks", [("»", "«"), ("-", "")])
def test_another_language_gets_direct_speech_with_a_name(marks):
    words = [marks[0], "Vi", "vandt", ",", *filter(None, marks[1:]), "siger", "Ada", "Quill", "."]
    verb = words.index("siger")
    doc = Doc(
        spacy.blank("da").vocab,
        words,
        spaces=[word in (marks[1] or ",", "Vi", "siger", "Ada") for word in words],
        heads=[verb, 2, *[verb] * (verb - 1), verb, verb + 1, verb],
        deps=["punct", "nsubj", "ccomp", *["punct"] * (verb - 3), "ROOT", "nsubj", "flat", "punct"],
        pos=["PUNCT", "PRON", "VERB", *["PUNCT"] * (verb - 3), "VERB", "PROPN", "PROPN", "PUNCT"],
        ents=[*["O"] * (verb + 1), "B-PER", "I-PER", "O"],
    )
    assert said(find_quotes(doc)) == [(QUILL, "Vi vandt", True)]


def rows_of(nlp: Language, title: str, body: str) -> pl.DataFrame:
    """The table for one article, with each name as the id of its entity."""
    article = {"key": "k", "title": title, "abstract": None, "body": body, "annotations": None}
    parsed = parse(nlp, [article])
    quotes, mentions = (
        parsed.select(name, article_id=pl.lit("a1")).explode(name).unnest(name)
        for name in ("quotes", "mentions")
    )
    return quote_rows(quotes, mentions.with_columns(entity_id="name"))


def test_a_row_has_stored_offsets_its_speaker_and_whom_it_is_about(nlp):
    body = 'Profits &amp; sales fell.\n\n"I have left Microsoft," she said.'
    (row,) = rows_of(nlp, "Ada Quill is to retire", body).to_dicts()
    assert row["text"] == body[row["start"] : row["end"]] == "I have left Microsoft"
    assert body[row["speaker_start"] : row["speaker_end"]] == "she"
    assert (row["field"], row["speaker_id"], row["about"]) == ("body", QUILL, [MICROSOFT])


def test_an_id_outlasts_an_edit_elsewhere_and_a_repeat_is_stored_once(nlp):
    quote = f"{SAID} Ada Quill said."
    first = rows_of(nlp, "A strike", quote)
    edited = rows_of(
        nlp, "A long strike", f'It rained.\n\n{quote}\n\n{quote}\n\n"Never again," Tom Reed said.'
    )
    assert edited["speaker_id"].to_list() == [QUILL, REED]
    assert first["id"][0] == edited["id"][0] != edited["id"][1]
