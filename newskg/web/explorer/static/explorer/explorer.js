// The explorer's drawings. The server says what to draw, in a `data-drawing` attribute.
"use strict";

// More than this cannot be read, so the drawing starts again from the entity that was picked.
const MOST_DRAWN = NARROW ? 0 : 110;
const MOST_LABELLED_LINES = 40;
// How far an entity's neighbours stand from it, and from each other.
const [REACH, ROW] = NARROW ? [175, 84] : [400, 86];

class Picture extends Canvas {
  constructor(onPick = () => {}) {
    super(document.getElementById("canvas"), (id) => id && onPick(id));
    this.known = new Map();
    this.lines = new Map();
    this.selected = [];
    this.centre = undefined;
    // The wheel is for scrolling the page.
    const zoomView = matchMedia("(pointer: coarse)").matches;
    this.network.setOptions({ interaction: { zoomView }, physics: { enabled: false } });
    for (const button of document.querySelectorAll("[data-zoom]")) {
      const factor = Number(button.dataset.zoom);
      button.onclick = () =>
        factor ? this.network.moveTo({ scale: this.network.getScale() * factor }) : this.network.fit();
    }
  }

  // Returns the ids of the nodes that are new, which one of the three layouts must then place.
  learn({ nodes, lines }) {
    const added = nodes.map(({ id }) => id).filter((id) => !this.known.has(id));
    for (const node of nodes) this.known.set(node.id, node);
    for (const line of lines) {
      const pair = [line.from, line.to].sort().join();
      if (line.phrase || !this.lines.has(pair)) this.lines.set(pair, line);
    }
    this.showLegend();
    return added;
  }

  // Any graph, by forces.
  scatter(drawing) {
    this.place(this.learn(drawing));
  }

  // Forces make a round shape, but names are wide, and so are most screens.
  settled() {
    const stretch = Math.max(1, (1.15 * this.container.clientWidth) / this.container.clientHeight);
    for (const [id, { x, y }] of Object.entries(this.network.getPositions())) {
      this.network.moveNode(id, x * stretch, y);
    }
    this.frame();
  }

  // An entity between two columns of its new neighbours. What is drawn already stays where it is.
  fan(drawing, centre) {
    if (new Set([...this.known.keys(), ...drawing.nodes.map(({ id }) => id)]).size > MOST_DRAWN) {
      for (const held of [this.known, this.lines, this.nodes, this.edges]) held.clear();
    }
    const added = this.learn(drawing).filter((id) => id !== centre);
    const rows = Math.ceil(added.length / 2);
    const { x, y } = this.clearing(centre, rows);
    const places = added.map((id, number) => {
      const [side, row] = [number < rows ? 1 : -1, (number % rows) - (rows - 1) / 2];
      return { id, x: x + side * REACH * Math.cos((1.9 * row) / rows), y: y + row * ROW };
    });
    this.centre = centre;
    this.put([{ id: centre, x, y }, ...places]);
  }

  // The nearest place to a node with room around it for so many rows.
  clearing(id, rows) {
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

  // Paths between the same two ends, each in a lane of its own. A direct one takes the middle.
  lanes(drawing, routes) {
    this.learn(drawing);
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
    const ends = [...this.lines.values()].map(({ from, to }) => [from, to]);
    return [this.centre, ...ends.filter((pair) => pair.includes(this.centre)).flat()];
  }

  paint() {
    const nodes = [...this.known.values()];
    const [near, most] = [new Set(this.inFocus()), Math.max(1, ...nodes.map((n) => n.articles))];
    this.nodes.update(nodes.map((node) => {
      const selected = node.id === this.centre || this.selected.includes(node.id);
      const look = this.nodeLook({ ...node, share: (0.6 * node.articles) / most, selected });
      look.font.size = 20;
      return { id: node.id, ...look, opacity: near.has(node.id) ? 1 : 0.45 };
    }));
    this.edges.update([...this.lines].map(([id, { from, to, phrase }]) => {
      const lit = this.centre ? [from, to].includes(this.centre) : phrase && this.lines.size <= MOST_LABELLED_LINES;
      const look = this.lineLook({ phrase, lit });
      look.font.size = 15;
      look.width = 1.6;
      look.color.opacity = this.centre && !lit ? 0.35 : 0.9;
      return { id, from, to, ...look };
    }));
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
const addressOf = (element, id) => element.dataset.address.replace("ID", encodeURIComponent(id));

// An entity's network. The list of neighbours and the drawing move together.
function explore(list) {
  const trail = [];
  const picture = new Picture((id) => id === picture.centre || expand(addressOf(list, id), false));
  let latest;

  function show(part, focus) {
    list.replaceChildren(part);
    list.parentElement.scrollTop = 0;
    picture.fan(drawingOf(part), part.dataset.centre);
    part.querySelector("[data-back]").hidden = !trail.length;
    if (focus) part.querySelector("h3").focus();
  }

  async function expand(address, focus) {
    latest = address;
    list.setAttribute("aria-busy", "true");
    const page = await fetch(address).then((answer) => answer.ok && answer.text()).catch(() => null);
    if (latest !== address) return;
    list.setAttribute("aria-busy", "false");
    document.getElementById("trouble").hidden = Boolean(page);
    if (!page) return;
    trail.push(list.firstElementChild);
    show(new DOMParser().parseFromString(page, "text/html").body.firstElementChild, focus);
  }

  list.addEventListener("click", (event) => {
    const link = event.target.closest("[data-expand]");
    if (event.target.closest("[data-back]")) show(trail.pop(), true);
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    expand(link.dataset.expand, true);
  });
  show(list.firstElementChild, false);
  return picture;
}

// A drawing in which a name leads to its page.
function sketch(element) {
  const picture = new Picture((id) => location.assign(addressOf(element, id)));
  const routes = element.dataset.routes?.split(",").map((route) => route.trim().split(" "));
  if (routes) picture.lanes(drawingOf(element), routes);
  else picture.scatter(drawingOf(element));
  return picture;
}

const neighbours = document.getElementById("neighbours");
const sketched = document.querySelector(".sketch, .landscape");
let picture = neighbours ? explore(neighbours) : sketched && sketch(sketched);
