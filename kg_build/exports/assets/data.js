// Turns the page's JSON into objects. An entity's `rank` is its position when sorted by the number
// of articles that mention it. Its `companions` are the entities that it shares most sentences with.
"use strict";

const stored = JSON.parse(document.getElementById("data").textContent);
const articles = stored.articles.map(([title, url, date]) => ({ title, url, date }));
const entities = stored.entities.map(
  ([id, name, type, count, description, qid, aliases, cited, companions], rank) => ({
    rank, id, name, type, count, description, qid, aliases, companions,
    articles: cited.map((number) => articles[number]),
    relations: [], offices: [], events: [], quotes: [],
  }),
);
const entitiesById = new Map(entities.map((entity) => [entity.id, entity]));

for (const [from, phrase, to, typed, origin, former, support, evidence, details] of stored.relations) {
  const [subject, object] = [entities[from], entities[to]];
  const relation = { subject, phrase, object, typed, origin, former, support, evidence, details };
  subject.relations.push(relation);
  if (object !== subject) object.relations.push(relation);
}

for (const [holder, name, body, former, details, evidence] of stored.offices) {
  const office = { holder: entities[holder], name, body: entities[body], former, details, evidence };
  office.holder.offices.push(office);
  office.body?.offices.push(office);
}

// An event with no `kind` may only be shown as its sentences.
for (const [parties, kind, status, details, evidence, acquittals] of stored.events) {
  const event = { parties: parties.map((rank) => entities[rank]), kind, status, details, evidence, acquittals };
  for (const party of event.parties) party.events.push(event);
}

for (const [speaker, text, direct, words, article] of stored.quotes) {
  entities[speaker].quotes.push({ text, direct, words, article: articles[article] });
}

const otherEnd = (relation, entity) =>
  relation.subject === entity ? relation.object : relation.subject;

// Whether a relation is only the inferred reverse of a symmetric one, such as "is married to".
const isMirrored = ({ subject, phrase, object, origin }) =>
  origin === "inferred" && object.relations.some((r) => r.subject === object && r.object === subject && r.phrase === phrase && r.origin !== origin);

// Extracted relations come first, then typed ones, then by support and by the other entity's rank.
function relationsOf(entity) {
  const unstated = (relation) => relation.origin !== "extracted";
  return [...entity.relations].sort(
    (a, b) =>
      unstated(a) - unstated(b) || b.typed - a.typed || b.support - a.support ||
      otherEnd(a, entity).rank - otherEnd(b, entity).rank,
  );
}

function neighboursOf(entity) {
  const related = relationsOf(entity).map((relation) => otherEnd(relation, entity));
  const companions = entity.companions.map(([rank]) => entities[rank]);
  return [...new Set([...related, ...companions])].filter((other) => other !== entity);
}

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// Creates every element of the page. `append` takes a string as text, so no data is read as HTML.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat(2).filter(Boolean));
  return made;
}

function dot(type) {
  const made = element("span", { className: "dot" });
  made.style.background = `var(--${CSS.escape(type)})`;
  return made;
}
