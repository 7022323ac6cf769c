// The address holds the open entity, so that it can be shared and the back button works.

const byId = (id) => document.getElementById(id);
const drawing = new Drawing(byId("drawing"), openEntity);

function openEntity(entity) {
  location.hash = entity ? encodeURIComponent(entity.id) : "";
}

function showAddressed() {
  const id = new URLSearchParams(`id=${location.hash.slice(1)}`).get("id");
  const entity = entitiesById.get(id) ?? null;
  drawing.select(entity);
  const parts = entity ? entityPanel(entity, drawing) : overviewPanel();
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
