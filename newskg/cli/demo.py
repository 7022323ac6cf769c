"""The command `newskg demo`, which runs each step and explains it."""

import shlex
import shutil
import sysconfig
import textwrap
from datetime import UTC, datetime
from pathlib import Path

from typer import Context

from newskg.cli.app import workspace_of
from newskg.cli.graph_output import print_events
from newskg.cli.output import OutputFormat, print_evaluation, print_feed, say, show

NEXT_STEPS = """
Explore this graph:

    {demo} entity Qantas
    {demo} events --order largest --limit 5
    {demo} quotes "John Howard" --direct --limit 5
    {demo} stories
    {demo} path "Geoff Dixon" "Doug Cameron"
    {demo} export graph --output graph.html

Do the same with your own files, in a workspace of their own. An article needs a title or a body;
a click needs user_id, article_id and time. JSON Lines, CSV, Parquet and text files all work.

    export NEWSKG_WORKSPACE=my-news
    {newskg} ingest articles.csv clicks.csv
    {newskg} build
    {newskg} train fusion
    {newskg} recommend --user ID

Now read the stories in a browser, with the feed, the graph explorer and the API:

    {demo} serve"""


def demo(context: Context) -> None:
    """Run everything on 300 real news stories and simulated readers."""
    from newskg.demo import LEADERS_QUERY, NOTICE, ingest_stories, simulate_readers
    from newskg.demo.readers import READERS

    workspace, now = workspace_of(context), datetime.now(UTC).replace(microsecond=0)
    ingest_stories(workspace, now)
    say(f"1. A graph of {len(workspace.articles)} real news stories\n")
    say(textwrap.fill(NOTICE, 100) + "\n")
    built = workspace.graph.build()
    say(f"{built.entities:,} entities, {built.mentions:,} mentions and {built.facts:,} facts.")

    say("\n2. What happened to the insurer HIH?\n")
    print_events(workspace.graph.events("HIH", kind="bankruptcy"))

    say("\n3. A question in Cypher: who leads what?\n")
    say(textwrap.indent(LEADERS_QUERY, "    ") + "\n")
    show(workspace.graph.query(LEADERS_QUERY), OutputFormat.table)

    say(f"\n4. Training fusion on {READERS} simulated readers\n")
    say("No real person made these clicks, so the figures show only that the model learns.")
    reader = simulate_readers(workspace, now)
    workspace.models.train("fusion")
    print_evaluation(workspace.models.evaluate("fusion", "popular"), brief=True)

    say(f"\n5. The feed of the reader {reader}\n")
    print_feed(workspace.feed.recommend(reader, k=5, model="fusion"))

    # After `make demo`, the program is in a virtual environment that is not on the PATH.
    installed = Path(sysconfig.get_path("scripts"), "newskg")
    program = "newskg" if shutil.which("newskg") else shlex.quote(str(installed))
    default = workspace.path == Path("workspace")
    here = program if default else f"{program} --workspace {shlex.quote(str(workspace.path))}"
    say(NEXT_STEPS.format(newskg=program, demo=here))
