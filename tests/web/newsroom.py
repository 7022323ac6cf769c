"""A fictional newsroom's last few days, for the tests of everything that is served."""

import json
from datetime import UTC, datetime, timedelta

from newsdata.settings import write_setting
from newskg import Workspace

HTML_TITLE = '<img src=x onerror="window.hacked=1"> & <script>window.hacked=1</script> wins a prize'
HTML_NAME = "<img src=x onerror=window.hacked=1>"
ORGANIZATIONS = (HTML_NAME, "Tagus Bank", "Coast Party", "Bergen University")
ODD_ID = "2027/01/a b.c?d#e%41.html"
TOLD_TWICE = ("storm", "storm-wire")
STORM = (
    "A storm closed the port of Bergen on Monday, and ferries to Denmark stayed at the quay. "
    "Waves of nine metres broke over the outer pier. The harbour master said that ships would "
    "sail again when the wind had dropped."
)

# (id, title, body), newest first within each category.
STORIES = {
    "business": [
        ("chief", "Norvik names a new chief",
         "Ada Quill, the chief executive of Norvik Inc., met staff in Oslo on Monday. "
         "Norvik Inc. is based in Oslo. Ms. Quill promised a third wind farm."),
        ("deal", "Norvik buys a shipyard",
         "Norvik Inc. acquired Halden Marine Ltd. last week. Ada Quill, the chief executive of "
         "Norvik Inc., said that the shipyard would build turbines."),
        ("yard", "The shipyard hires again",
         "Halden Marine Ltd. is based in Bergen. Tom Brandt, the founder of Halden Marine Ltd., "
         "wants two hundred more welders."),
        ("profit", "Wind lifts Norvik's profit",
         "Norvik Inc. earned more from wind than from gas. Ada Quill thanked customers in Norway."),
        ("bank", "A bank cuts its rates",
         "Maria Santos, the president of Tagus Bank, cut mortgage rates. Tagus Bank is based in "
         "Lisbon."),
        (ODD_ID, "Tagus Bank lends to wind farms",
         "Tagus Bank will lend to Norvik Inc. for ten years. Maria Santos signed in Lisbon."),
    ],
    "politics": [
        ("vote", "Parliament passes the energy bill",
         "Erik Lund, the leader of the Coast Party, won the vote in Oslo. Ada Quill welcomed it."),
        ("budget", "The budget favours the north",
         "Erik Lund promised new roads for Norway. The Coast Party will vote for the budget."),
        ("mayor", "Bergen elects a mayor",
         "Ingrid Moe, a member of the Coast Party, won the election. Ingrid Moe lives in Bergen."),
        ("treaty", "Neighbours sign a fishing treaty",
         "Norway and Denmark agreed on cod quotas. Erik Lund flew to Copenhagen to sign."),
        ("verdict", "A verdict in the harbour trial",
         "Victor Crane murdered Paul Mercer in Bergen last spring. The trial ended on Friday."),
    ],
    "sport": [
        ("final", "A late goal wins the cup",
         "Leo Martins scored in the last minute of the final in Lisbon. Leo Martins was born in "
         "Porto."),
        ("coach", "A new coach for the champions",
         "Sara Holm will coach the football team next season. Leo Martins praised her tactics."),
        ("ski", "A record on the ski jump",
         "Nils Aker jumped 254 metres in Norway. Nils Aker was born in Oslo."),
        ("marathon", "Thousands run the marathon",
         "Grace Otieno won the marathon in Berlin. Grace Otieno lives in Nairobi."),
        ("injury", "The striker is out for a month",
         "Leo Martins hurt his knee in training, and Sara Holm must pick another striker."),
    ],
    "science": [
        ("cod", "Cod move north as the sea warms",
         "Helen Okafor, a professor at Bergen University, tracked cod for ten years off Norway."),
        ("battery", "A battery made of salt",
         "Helen Okafor and her students built a sodium battery. Norvik Inc. paid for the work."),
        ("comet", "A comet is visible at dawn",
         "Astronomers in Chile found a comet with two tails. It returns in nine hundred years."),
        ("vaccine", "A vaccine passes its trial",
         "David Chen, a researcher at Bergen University, said that the vaccine protects children."),
    ],
    "culture": [
        ("html", HTML_TITLE,
         f"Zoë Marsh, the founder of {HTML_NAME}, took the design prize in Oslo. "
         f"{HTML_NAME} is based in Oslo. Ada Quill called it <b>bold</b>."),
        ("novel", "A first novel tops the list",
         "Zoë Marsh wrote the novel on night trains. Zoë Marsh is married to Tom Brandt."),
        ("opera", "The opera reopens",
         "The opera house in Oslo reopened after two years. Ingrid Moe cut the ribbon."),
        ("film", "A film about whalers",
         "Liam O'Brien filmed for three winters in Iceland. Liam O'Brien was born in Dublin."),
    ],
    "weather": [
        ("storm", "Storm closes the port of Bergen", STORM),
        ("storm-wire", "Storm closes port of Bergen", f"{STORM} More is expected."),
        ("snow", "Early snow in the mountains",
         "Snow fell on the passes of Norway, and the road to Bergen was shut overnight."),
    ],
}  # fmt: skip
UNTITLED = {"id": "untitled", "body": "The night ferry to Copenhagen will run all winter."}
SCHEDULED = {
    "id": "scheduled",
    "title": "Next week's embargoed award",
    "category": "culture",
    "url": "https://fjord.example/award",
}
# Simulated readers of an imported log, and what each clicked.
CLICKS = {
    "u1": ["chief", "deal", "profit"],
    "u2": ["chief", "deal", "yard", "battery"],
    "u3": ["final", "coach"],
    "u4": ["final", "injury", "ski", "storm"],
}


def articles(now):
    rows = [
        {
            "id": article_id,
            "title": title,
            "body": body,
            "category": category,
            "source": "The Fjord Post",
            "url": f"https://fjord.example/{category}/{place}",
            "published_at": (now - timedelta(hours=3 + 12 * place + section)).isoformat(),
        }
        for section, (category, stories) in enumerate(STORIES.items())
        for place, (article_id, title, body) in enumerate(stories)
    ]
    return [*rows, UNTITLED, SCHEDULED | {"published_at": (now + timedelta(days=7)).isoformat()}]


def write_newsroom(folder, rows, now):
    """The files to ingest."""
    clicks = [
        {
            "user_id": user,
            "article_id": article,
            "time": (now - timedelta(minutes=90 - n)).isoformat(),
        }
        for user, read in CLICKS.items()
        for n, article in enumerate(read)
    ]
    tables = {folder / "articles.jsonl": rows, folder / "clicks.jsonl": clicks}
    for path, table in tables.items():
        path.write_text("".join(json.dumps(row) + "\n" for row in table), encoding="utf-8")
    return list(tables)


def build_newsroom(folder):
    workspace = Workspace(folder / "workspace")
    now = datetime.now(UTC).replace(microsecond=0)
    rows = {row["id"]: row for row in articles(now)}
    # A table's markup is removed, and `put` keeps the text as typed.
    workspace.articles.put(rows.pop("html"))
    assert not workspace.articles.ingest(*write_newsroom(folder, rows.values(), now)).problems
    write_setting(workspace.path, "models.sentence_encoder", "none")
    names = "".join(f"{json.dumps(name)} = 'Organization'\n" for name in ORGANIZATIONS)
    # The model is unsure of facts about a name that is an HTML tag.
    founders = "[relations.FOUNDED]\nnouns = ['founder']\nconfidence = 0.9\n"
    workspace.storage.rules.write_text(f"[names]\n{names}{founders}", encoding="utf-8")
    workspace.graph.build(analytics=True)
    return workspace
