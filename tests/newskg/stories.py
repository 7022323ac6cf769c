"""A few made-up stories, and clicks on them."""

import csv
from datetime import datetime, timedelta

STORIES = [
    (
        "a1",
        "Norvik names a new chief",
        "Ada Quill, the chief executive of Norvik Inc., spoke on Monday. Norvik is based in Oslo.",
    ),
    ("a2", "Profits rise", "Tom Weller works for Norvik. Weller said that profits had risen."),
    ("a3", "A new start", "Tom Weller founded Halden Corp. in 1999. He lives in Bergen."),
    (
        "a4",
        "Talks go on",
        "Ada Quill was born in Leeds. She denied that Maria Santos works for Norvik.",
    ),
    ("a5", "=1+1", "Rain fell on Lisbon and Madrid for a week."),
    ("a6", "Port reopens", "The port of Lisbon reopened, Maria Santos said."),
]


def write_csv(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_stories(folder, stories=STORIES):
    rows = [(*story, f"2025-03-0{story[0][1]}") for story in stories]
    return write_csv(folder / "articles.csv", ("id", "title", "body", "published_at"), rows)


def write_clicks(folder):
    """Sixty readers, who each read three stories in a row."""
    start = datetime(2025, 3, 7)
    rows = [
        (f"u{reader}", f"a{(reader + step) % 6 + 1}", start + timedelta(hours=reader, minutes=step))
        for reader in range(60)
        for step in range(3)
    ]
    return write_csv(folder / "clicks.csv", ("user_id", "article_id", "time"), rows)
