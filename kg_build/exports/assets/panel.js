// The side panel: an overview, or the facts of one entity or a pair, with sentences and articles.

const LISTED_AT_ONCE = 12;
const ALIASES_LISTED = 8;

const faintText = (text) => element("span", { className: "faint" }, text);
const tag = (text) => element("span", { className: "tag" }, text);
const entityLink = (entity) =>
  element("a", { href: `#${encodeURIComponent(entity.id)}` }, entity.name);

function webLink(url, text) {
  if (!/^https?:\/\//i.test(url ?? "")) return element("span", {}, text);
  return element("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text);
}

const articleLink = ({ title, url, date }) => [webLink(url, title), date && faintText(` · ${date}`)];
const entityRow = (entity, note) =>
  element("li", { className: "row" }, dot(entity.type), entityLink(entity), faintText(note));

// A heading and a list that shows more on request, since a country can have thousands of facts.
function section(title, items, render) {
  if (!items.length) return null;
  const list = element("ul", {});
  const more = element("button", { type: "button" });
  more.onclick = () => {
    const listed = list.children.length;
    list.append(...items.slice(listed, listed * 2 + LISTED_AT_ONCE).map(render));
    const left = items.length - list.children.length;
    Object.assign(more, { hidden: !left, textContent: `Show more (${left.toLocaleString("en")} left)` });
  };
  more.onclick();
  return element("section", {}, element("h3", {}, title), list, more);
}

function withNamesMarked(sentence, ends) {
  const names = ends.flatMap(({ name, aliases }) => [name, ...aliases]).filter(Boolean);
  const patterns = names
    .sort((a, b) => b.length - a.length)
    .map((name) => name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const parts = sentence.split(new RegExp(`(?<!\\p{L})(${patterns.join("|")})(?!\\p{L})`, "u"));
  return parts.map((part, number) => (number % 2 ? element("mark", {}, part) : part));
}

const citation = (article) => element("cite", { className: "faint" }, articleLink(article));
const nameOrLink = (named, entity) => (named === entity ? named.name : entityLink(named));

// The first sentence, and the others on request.
function sentences(evidence, named) {
  const [best, ...others] = evidence.map(([sentence, article]) =>
    element("blockquote", {}, withNamesMarked(sentence, named), citation(articles[article])));
  const summary = element("summary", { className: "faint" }, counted(others.length, "more sentence"));
  return [best, others.length > 0 && element("details", {}, summary, others)];
}

function relationItem(relation, entity) {
  const ends = [relation.subject, relation.object];
  const [subject, object] = ends.map((end) => nameOrLink(end, entity));
  return element("li", {},
    element("div", {}, subject, element("span", { className: "phrase" }, ` ${relation.phrase} `), object,
      relation.former && tag("former"),
      relation.details.map(tag),
      relation.support > 1 && tag(counted(relation.support, "article"))),
    sentences(relation.evidence, ends));
}

function entityPanel(entity, drawing) {
  const relations = relationsOf(entity);
  const from = (origin, title) =>
    section(title, relations.filter((r) => r.origin === origin), (r) => relationItem(r, entity));
  const expand = element("button", { type: "button", hidden: !drawing.undrawn(entity).length },
    "Draw more neighbours");
  expand.onclick = () => {
    drawing.expand(entity);
    expand.hidden = !drawing.undrawn(entity).length;
  };
  const coverage = entity.count ? `in ${counted(entity.count, "article")}` : "not in the news";
  return [
    element("div", { className: "faint" }, dot(entity.type), `${entity.type} · ${coverage}`,
      entity.qid && [" · ", webLink(`https://www.wikidata.org/wiki/${encodeURIComponent(entity.qid)}`, "Wikidata")]),
    element("h2", {}, entity.name),
    entity.description && element("p", {}, entity.description),
    entity.aliases.length > 0 &&
      element("p", { className: "faint" }, `Also: ${entity.aliases.slice(0, ALIASES_LISTED).join(", ")}`),
    expand,
    section("What happened", entity.events, (event) => eventItem(event, entity)),
    section("Offices", entity.offices, (office) => officeItem(office, entity)),
    from("extracted", "Stated in the news"),
    section("Quotes", entity.quotes, quoteItem),
    from("imported", "From knowledge bases"),
    from("inferred", "Inferred"),
    section("Often in the same sentence", entity.companions,
      ([rank, count]) => entityRow(entities[rank], counted(count, "sentence"))),
    section("Articles", entity.articles, (article) => element("li", {}, articleLink(article))),
  ];
}

function pairPanel(entity, other) {
  const relations = relationsOf(entity).filter((relation) => otherEnd(relation, entity) === other);
  const shared = (one, two) => one.companions.find(([rank]) => rank === two.rank)?.[1];
  const together = shared(entity, other) ?? shared(other, entity);
  return [
    element("h2", {}, entityLink(entity), " and ", entityLink(other)),
    together && element("p", { className: "faint" }, `Named together in ${counted(together, "sentence")}.`),
    section("What happened", entity.events.filter(({ parties }) => parties.includes(other)),
      (event) => eventItem(event, entity)),
    section("Relations", relations, (relation) => relationItem(relation, entity)),
  ];
}

function overviewPanel() {
  const totals = Object.entries(stored.totals).map(([name, number]) =>
    element("div", { className: "faint" }, element("strong", {}, number.toLocaleString("en")), name));
  const advice = entities.length
    ? "Search, or pick an entity or a line, to see its facts and the sentences that state them. " +
      "A dashed line joins two that only share sentences."
    : "The graph is empty.";
  return [
    element("h2", {}, "Who and what is in the news"),
    element("div", { className: "totals" }, totals),
    element("p", { className: "faint" }, advice),
    section("Most mentioned", entities.filter(({ count }) => count),
      (entity) => entityRow(entity, counted(entity.count, "article"))),
    section("Stories", stored.stories, storyItem),
  ];
}
