// The side panel's items for events, offices, quotes and stories.

function eventItem({ parties, kind, status, details, evidence, acquittals }, entity) {
  const links = parties.flatMap((party, number) => [number > 0 && ", ", nameOrLink(party, entity)]);
  const heading = kind && [element("span", { className: "phrase" }, `${kind}: `), ...links];
  return element("li", {},
    element("div", {}, heading, tag(status), details.map(tag)),
    sentences(evidence, parties),
    acquittals.length > 0 && [faintText("Also reported:"), ...sentences(acquittals, parties)]);
}

function officeItem({ holder, name, body, former, details, evidence }, entity) {
  return element("li", {},
    element("div", {}, nameOrLink(holder, entity), element("span", { className: "phrase" }, `, ${name}`),
      body && [" of ", nameOrLink(body, entity)], former && tag("former"), details.map(tag)),
    sentences(evidence, [holder]));
}

// `words` say who spoke for an organization. Only direct speech gets quotation marks.
function quoteItem({ text, direct, words, article }) {
  return element("li", {},
    element("div", {}, words && faintText(words), !direct && tag("reported speech")),
    element("blockquote", {}, direct ? `“${text}”` : text, citation(article)));
}

function storyItem([title, count, cited]) {
  return element("li", {},
    element("details", {},
      element("summary", {}, title, tag(counted(count, "article"))),
      element("ul", {}, cited.map((number) => element("li", {}, articleLink(articles[number]))))));
}
