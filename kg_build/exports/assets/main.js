// Starts the page. The URL's fragment names the open entity, so that links and the back button work.

const byId = (id) => document.getElementById(id);
const drawing = new Drawing(byId("drawing"), openEntity);

// Opens an entity. With `other`, opens the relations between the two.
function openEntity(entity, other) {
  const ids = [entity, other].filter(Boolean).map(({ id }) => encodeURIComponent(id));
  location.hash = ids.join("&with=");
}

function showAddressed() {
  const asked = new URLSearchParams(`id=${location.hash.slice(1)}`);
  const [entity, other] = ["id", "with"].map((name) => entitiesById.get(asked.get(name)) ?? null);
  drawing.select(entity);
  const parts = !entity ? overviewPanel() : other ? pairPanel(entity, other) : entityPanel(entity, drawing);
  byId("panel").replaceChildren(...parts.filter(Boolean));
  byId("panel").scrollTop = 0;
}

function legendButton(type) {
  const button = element("button", { type: "button", title: "Show or hide" }, dot(type), type);
  button.setAttribute("aria-pressed", true);
  button.onclick = () => {
    const wasHidden = drawing.hiddenTypes.delete(type);
    if (!wasHidden) drawing.hiddenTypes.add(type);
    button.setAttribute("aria-pressed", wasHidden);
    if (drawing.selected) drawing.paint();
    else drawing.startOver();
  };
  return button;
}

byId("legend").append(...[...new Set(entities.map(({ type }) => type))].map(legendButton));
byId("reset").onclick = () => {
  drawing.startOver();
  openEntity(null);
};
setUpSearch(byId("search"), byId("matches"), openEntity);
addEventListener("hashchange", showAddressed);
drawing.startOver();
showAddressed();
