from newskg import Workspace
from tests.newskg.stories import write_csv


def test_related_leaves_out_what_the_reader_has_read_under_any_id(tmp_path):
    titles = {
        "open": "Lighthouse keepers vote on the ferry timetable",
        "read": "Lighthouse keepers demand new lamps",
        "copy": "Lighthouse keepers demand new lamps",
        "unread": "Ferry timetable angers island schools",
    } | {f"f{n}": f"Filler{n}" for n in range(30)}
    workspace = Workspace(tmp_path / "paper")
    workspace.articles.ingest(write_csv(tmp_path / "a.csv", ("id", "title"), titles.items()))
    with workspace.feed.live(build=False) as live:
        live.click("ida", "read")

        def related(**asked):
            return {item.article_id for item in live.related("open", **asked)}

        assert related(user="ida") == related(exclude=["copy"]) == {"unread"}
        assert related(user="other") == related() > {"unread"}
