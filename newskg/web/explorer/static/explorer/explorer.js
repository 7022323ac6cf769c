// The explorer's drawings. The server says what to draw, in a `data-drawing` attribute.
"use strict";

// More than this cannot be read, so the drawing starts again from the entity that was picked.
const MOST_DRAWN = NARROW ? 14 : 110;
const MOST_LABELLED_LINES = 40;

class Picture extends Canvas {
  constructor(onPick = () => {}) {
    super(document.getElementById("canvas"), (id) => id && onPick(id));
    this.known = new Map();
    this.lines = new Map();
    this.selected = [];
    this.centre = undefined;
    // The wheel is for scrolling the page.
    this.network.setOptions({ interaction: { zoomView: matchMedia("(pointer: coarse)").matches } });
    for (const button of document.querySelectorAll("[data-zoom]")) {
      const factor = Number(button.dataset.zoom);
      button.onclick = () =>
        factor ? this.network.moveTo({ scale: this.network.getScale() * factor }) : this.network.fit();
    }
  }

  add({ nodes, lines }, centre) {
    const isNew = ({ id }) => !this.known.has(id);
    if (this.known.size + nodes.filter(isNew).length > MOST_DRAWN) {
      for (const held of [this.known, this.lines, this.nodes, this.edges]) held.clear();
    }
    const added = nodes.filter(isNew).map(({ id }) => id);
    for (const node of nodes) this.known.set(node.id, node);
    for (const line of lines) this.lines.set([line.from, line.to].sort().join(), line);
    this.centre = centre;
    this.place(added, centre);
    this.showLegend();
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
      return { id: node.id, ...look, opacity: near.has(node.id) ? 1 : 0.45 };
    }));
    this.edges.update([...this.lines].map(([id, { from, to, phrase }]) => {
      const lit = this.centre ? [from, to].includes(this.centre) : this.lines.size <= MOST_LABELLED_LINES;
      return { id, from, to, ...this.lineLook({ phrase, lit, dimmed: this.centre && !lit }) };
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
    picture.add(drawingOf(part), part.dataset.centre);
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

// Paths, with one end held at each side.
function sketch(element) {
  const picture = new Picture((id) => location.assign(addressOf(element, id)));
  picture.selected = element.dataset.ends.split(" ");
  picture.add(drawingOf(element));
  picture.nodes.update(picture.selected.map((id, side) => {
    const far = 2 * side - 1;
    return { id, fixed: true, ...(NARROW ? { x: 0, y: 190 * far } : { x: 380 * far, y: 0 }) };
  }));
  return picture;
}

const [neighbours, paths] = [document.getElementById("neighbours"), document.querySelector(".sketch")];
let picture = neighbours ? explore(neighbours) : paths && sketch(paths);
