"""The words of reasons. Each kind has several, which a feed uses in turn."""

LONGEST_TITLE = 70

WORDINGS = {
    "followed entity": (
        "You follow {name}.",
        "On {name}, one of your topics.",
        "You asked for news of {name}.",
    ),
    "followed mention": (
        "Mentions {name}, one of your topics.",
        "Mentions {name}, a topic that you follow.",
    ),
    "followed category": (
        "From the {name} section, which you follow.",
        "You asked for the {name} section.",
        "More from the {name} section, one of your topics.",
    ),
    "fact, followed": ("You follow {start}, and {fact}.", "{fact}, and you follow {start}."),
    "fact": (
        "{fact}, and you read about {start} in {read}.",
        "You read about {start}, and this story has {end}: {fact}.",
    ),
    "fact, mention": ("{fact}. This story names {end}, and {read} named {start}.",),
    "story, latest": (
        "The latest in a story that you follow, after {read}.",
        "The newest on a story that you have been following, after {read}.",
    ),
    "story, later": (
        "A later report on the story of {read}.",
        "This story has moved on since {read}.",
    ),
    "story": ("On the same story as {read}.", "More on the story of {read}."),
    "event": (
        "{event} ({status}): more on this, after {read}.",
        "{event} ({status}), as in {read}.",
    ),
    "event, reported": (
        "Tells of an event that you read about in {read}.",
        "More on an event that was reported in {read}.",
    ),
    "event, planned": ("Tells of a planned event that you read about in {read}.",),
    "entity": (
        "More on {start}, after {read}.",
        "You read about {start} in {read}.",
        "{start} again, as in {read}.",
    ),
    "entity, often": (
        "You have read {reads} stories about {start} lately.",
        "More on {start}, after {read}.",
        "{start} keeps coming up in your reading.",
    ),
    "mention": ("Mentions {start}, as does {read}.", "{start} comes up here, as in {read}."),
    "text": (
        "Similar to {read}, which you read.",
        "Because you read {read}.",
        "In the same vein as {read}.",
    ),
    "taste": ("Close to what you have been reading.", "In keeping with your recent reading."),
    "category": (
        "From {name}, like {same} of your last {reads} stories.",
        "You have read {same} stories in the {name} section lately.",
        "From the {name} section, like {read}.",
    ),
    "category, once": ("More from {name}, like {read}.", "Also in {name}, where you read {read}."),
    "readers": ("Readers of {read} also read this.", "Read by people who, like you, read {read}."),
    "trending": (
        "Trending: {readers} in the last 24 hours.",
        "Among the most read of the past day.",
        "Catching on: {readers} since this time yesterday.",
    ),
    "trending, then": (
        "Trending, with {readers} in a day.",
        "One of the most read stories.",
        "Picked by {readers} in a day.",
    ),
    "being read": (
        "Being read: {readers} in the last 24 hours.",
        "Opened by {readers} in the past day.",
    ),
    "read": ("Opened by {readers} so far.", "It has drawn {readers}."),
    "appeal": (
        "The kind of story that readers tend to open.",
        "Stories like this are widely read.",
    ),
    "new": ("New: published {ago}.", "Fresh from the newsroom, published {ago}."),
    "latest": ("One of the latest stories{filed}.", "Among the most recent{filed}."),
    "trial": ("New, and few readers have seen it yet. We are trying it out.",),
    "different": (
        "For a change: something from {name}.",
        "Beyond your usual reading, from {name}.",
    ),
    "other": ("Also in the news{filed}.", "Elsewhere in the paper{filed}."),
    "undated": ("Also in the paper{filed}.", "Elsewhere in the paper{filed}."),
    "archive": ("From the archive{filed}.", "An earlier story{filed}."),
    "related story": ("On the same story.", "More on this story."),
    "related story, later": ("Later in this story.", "A later report on this story."),
    "related story, earlier": ("Earlier in this story.", "An earlier report on this story."),
    "related entity": ("Also about {start}.", "More on {start}.", "{start} is in this story too."),
    "related fact": ("{fact}, and {end} is in this story.",),
    "related text": ("On a similar subject.", "In the same vein."),
}


class Writer:
    """For one feed."""

    def __init__(self) -> None:
        self._used: dict[str, int] = {}

    def __call__(self, kind: str, **values: object) -> str:
        turn = self._used[kind] = self._used.get(kind, -1) + 1
        text = WORDINGS[kind][turn % len(WORDINGS[kind])].format(**values)
        # A name such as "Norvik Inc." brings its own full stop.
        return text[:-1] if text.endswith("..") else text


def display_name(name: str) -> str:
    """An entity's name for readers, without the suffix that tells a team from its country."""
    return name.removesuffix(" (team)")


def quoted(title: str) -> str:
    if len(title) > LONGEST_TITLE:
        title = title[:LONGEST_TITLE].rsplit(" ", 1)[0].rstrip(",;:") + "…"
    return f"“{title}”"


def counted(number: float, noun: str) -> str:
    return f"{round(number):,} {noun}{'' if round(number) == 1 else 's'}"


def section(category: str) -> str:
    return category[0].upper() + category[1:]
