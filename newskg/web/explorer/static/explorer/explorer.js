// The explorer's drawings. The server says what to draw, in a `data-drawing` attribute.
"use strict";

// More nodes than this are unreadable, so the drawing starts again from the entity that was picked.
const MOST_DRAWN = NARROW ? 0 : 110;
const MOST_LABELLED_LINES = 40;
// How far an entity's neighbours stand from it, and from each other.
const [REACH, ROW] = NARROW ? [175, 84] : [400, 86];

class Picture extends Canvas {
  // A click opens the page of a name or a line, unless `onName` deals with it and returns true.
  constructor(onName = () => false) {
    super(document.getElementById("canvas"), ({ node, line }) => {
      const address = (line ?? this.known.get(node))?.address;
      if (address && (line || !onName(node))) location.assign(address);
    });
    this.known = new Map();
    this.lines = [];
    this.selected = [];
    this.centre = undefined;
    // Zoom by touch only: the mouse wheel must scroll the page.
    const zoomView = matchMedia("(pointer: coarse)").matches;
    this.network.setOptions({ interaction: { zoomView }, physics: { enabled: false } });
    for (const button of document.querySelectorAll("[data-zoom]")) {
      const factor = Number(button.dataset.zoom);
      button.onclick = () =>
        factor ? this.network.moveTo({ scale: this.network.getScale() * factor }) : this.network.fit();
    }
  }

  // Returns the ids of the nodes that are new, which one of the three layouts must then place.
  addElements({ nodes, lines }) {
    const added = nodes.map(({ id }) => id).filter((id) => !this.known.has(id));
    for (const node of nodes) this.known.set(node.id, node);
    this.lines = distinctLines([...lines, ...this.lines]);
    this.showLegend();
    return added;
  }

  clear() {
    for (const held of [this.known, this.nodes, this.edges]) held.clear();
    this.lines = [];
  }

  // A force-directed layout, for any graph.
  forceLayout(drawing) {
    this.place(this.addElements(drawing));
  }

  // A force-directed layout is round. Stretch it, because names and most screens are wide.
  settled() {
    const stretch = Math.max(1, (1.15 * this.container.clientWidth) / this.container.clientHeight);
    for (const [id, { x, y }] of Object.entries(this.network.getPositions())) {
      this.network.moveNode(id, x * stretch, y);
    }
    this.frame();
  }

  // Puts an entity between two columns of its new neighbours. Existing nodes stay where they are.
  fanLayout(drawing, centre) {
    if (new Set([...this.known.keys(), ...drawing.nodes.map(({ id }) => id)]).size > MOST_DRAWN) this.clear();
    const added = this.addElements(drawing).filter((id) => id !== centre);
    const rows = Math.ceil(added.length / 2);
    const { x, y } = this.findFreeSpot(centre, rows);
    const places = added.map((id, number) => {
      const [side, row] = [number < rows ? 1 : -1, (number % rows) - (rows - 1) / 2];
      return { id, x: x + side * REACH * Math.cos((1.9 * row) / rows), y: y + row * ROW };
    });
    this.centre = centre;
    this.put([{ id: centre, x, y }, ...places]);
  }

  // Searches outwards from a node, in a spiral, for a spot with room for `rows` rows of neighbours.
  findFreeSpot(id, rows) {
    const { [id]: start = { x: 0, y: 0 }, ...others } = this.network.getPositions();
    const [width, height] = [REACH + 150, ((rows + 1) * ROW) / 2];
    const isFree = ({ x, y }) =>
      !rows || Object.values(others).every((at) => Math.abs(at.x - x) > width || Math.abs(at.y - y) > height);
    for (let step = 0; ; step++) {
      const [angle, radius] = [step * 2.4, 40 * Math.sqrt(step)];
      const spot = { x: start.x + 1.6 * radius * Math.cos(angle), y: start.y + radius * Math.sin(angle) };
      if (isFree(spot)) return spot;
    }
  }

  // Lays out paths between two entities in parallel lanes. A direct edge takes the middle lane.
  pathLayout(drawing, routes) {
    this.addElements(drawing);
    const places = new Map();
    const offsets = routes.some((route) => route.length === 2) ? [-1, 1, -2] : [0, -1, 1, -2];
    for (const route of routes) {
      const lane = route.length > 2 ? offsets.shift() : 0;
      route.forEach((id, step) => {
        const along = (2 * step) / (route.length - 1) - 1;
        const across = Math.abs(along) === 1 ? 0 : lane;
        const place = NARROW ? { x: 150 * across, y: 230 * along + 25 * across } : { x: 520 * along, y: 100 * across };
        if (!places.has(id)) places.set(id, { id, ...place });
      });
    }
    this.selected = [routes[0][0], routes[0].at(-1)];
    this.put([...places.values()]);
  }

  put(places) {
    this.nodes.update(places);
    this.paint();
    this.frame();
  }

  inFocus() {
    if (!this.centre) return [...this.known.keys()];
    const ends = this.lines.map(({ from, to }) => [from, to]);
    return [this.centre, ...ends.filter((pair) => pair.includes(this.centre)).flat()];
  }

  paint() {
    const nodes = [...this.known.values()];
    const [near, most] = [new Set(this.inFocus()), Math.max(1, ...nodes.map((n) => n.articles))];
    this.nodes.update(nodes.map((node) => {
      const selected = node.id === this.centre || this.selected.includes(node.id);
      const look = this.nodeLook({ ...node, share: (0.6 * node.articles) / most, selected });
      look.font.size = 20;
      if (node.qualifier) look.label += `\n(${this.nodeLook({ name: node.qualifier }).label})`;
      return { id: node.id, ...look, opacity: near.has(node.id) ? 1 : 0.45 };
    }));
    this.showLines(this.lines, ({ from, to, phrase }) => {
      const lit = this.centre ? [from, to].includes(this.centre) : phrase && this.lines.length <= MOST_LABELLED_LINES;
      const look = this.lineLook({ phrase, lit });
      look.font.size = 15;
      look.width = 1.6;
      look.color.opacity = this.centre && !lit ? 0.35 : 0.9;
      return look;
    });
  }

  showLegend() {
    const types = new Set([...this.known.values()].map(({ type }) => type));
    document.getElementById("legend").replaceChildren(...[...types].sort().map((type) => {
      const [entry, dot] = [document.createElement("span"), document.createElement("span")];
      dot.className = "dot";
      dot.style.background = `var(--${CSS.escape(type)}, var(--Concept))`;
      entry.append(dot, type);
      return entry;
    }));
  }
}

const drawingOf = (element) => JSON.parse(element.dataset.drawing);

// An entity's network. The list of neighbours and the drawing move together.
// The page's address holds each step, as `open=ID` or `open=ID:SKIP`, so Back and a reload find it again.
function explore(list) {
  const first = list.firstElementChild;
  const parts = new Map();
  const picture = new Picture((id) => {
    // A click expands a node. A click on the expanded centre opens its page, unless we are on it.
    if (id !== picture.centre) expand(id, false);
    return id !== picture.centre || id === first.dataset.centre;
  });
  const steps = () => new URLSearchParams(location.search).getAll("open");
  let latest;

  async function load(step) {
    const [id, skip = ""] = step.split(":").map(encodeURIComponent);
    const address = `${list.dataset.address.replace("ID", id)}?skip=${skip}`;
    const page = await fetch(address).then((answer) => answer.ok && answer.text()).catch(() => null);
    if (page) parts.set(step, new DOMParser().parseFromString(page, "text/html").body.firstElementChild);
  }

  // Fetches the neighbours for these steps. Returns false if a newer call has replaced this one.
  async function loaded(wanted) {
    latest = wanted;
    list.setAttribute("aria-busy", "true");
    for (const step of wanted) if (!parts.has(step) && latest === wanted) await load(step);
    if (latest !== wanted) return false;
    list.setAttribute("aria-busy", "false");
    document.getElementById("trouble").hidden = wanted.every((step) => parts.has(step));
    return true;
  }

  function show(part, focus) {
    list.replaceChildren(part);
    list.parentElement.scrollTop = 0;
    picture.fanLayout(drawingOf(part), part.dataset.centre);
    part.querySelector("[data-back]").hidden = !history.state?.expanded;
    if (focus) part.querySelector("h3").focus();
  }

  async function expand(step, focus) {
    if (!(await loaded([step])) || !parts.has(step)) return;
    const address = new URL(location);
    address.searchParams.append("open", step);
    history.pushState({ expanded: true }, "", address);
    show(parts.get(step), focus);
  }

  // The layout depends only on the steps, so taking them again gives the same drawing.
  async function restore(focus) {
    if (!(await loaded(steps()))) return;
    picture.clear();
    const trail = [first, ...steps().map((step) => parts.get(step)).filter(Boolean)];
    for (const part of trail.slice(0, -1)) picture.fanLayout(drawingOf(part), part.dataset.centre);
    show(trail.at(-1), focus);
  }

  list.addEventListener("click", (event) => {
    const link = event.target.closest("[data-expand]");
    if (event.target.closest("[data-back]")) history.back();
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    expand(link.dataset.expand, true);
  });
  addEventListener("popstate", () => restore(list.contains(document.activeElement)));
  restore(false);
  return picture;
}

// A drawing that cannot be expanded: the paths of Connect, or the overview's graph.
function sketch(element) {
  const picture = new Picture();
  const routes = element.dataset.routes?.split(",").map((route) => route.trim().split(" "));
  if (routes) picture.pathLayout(drawingOf(element), routes);
  else picture.forceLayout(drawingOf(element));
  return picture;
}

const neighbours = document.getElementById("neighbours");
const sketched = document.querySelector(".sketch, .landscape");
let picture = neighbours ? explore(neighbours) : sketched && sketch(sketched);
