// The layout and style of a drawn graph. Both the exported page and the explorer use this file.
// Names are painted on a canvas, so none is ever read as HTML.
"use strict";

const NARROW = matchMedia("(max-width: 760px)").matches;
const LABEL_LENGTH = 26;

// One arrow for each direction between two nodes, or one dashed line if there is no arrow.
// Two opposite arrows are curved, so that neither hides the other.
function distinctLines(lines) {
  const [kept, key] = [new Map(), (from, to) => JSON.stringify([from, to])];
  for (const line of [...lines.filter(({ phrase }) => phrase), ...lines.filter(({ phrase }) => !phrase)]) {
    const id = key(line.from, line.to);
    if (!kept.has(id) && (line.phrase || !kept.has(key(line.to, line.from)))) kept.set(id, { ...line, id });
  }
  return [...kept.values()].map((line) => ({ ...line, curved: kept.has(key(line.to, line.from)) }));
}

class Canvas {
  // `onPick` is given the `node`'s id or the `line` that was clicked, or neither.
  constructor(container, onPick) {
    this.container = container;
    this.nodes = new vis.DataSet();
    this.edges = new vis.DataSet();
    this.network = new vis.Network(container, { nodes: this.nodes, edges: this.edges }, {
      layout: { randomSeed: 1, improvedLayout: false },
      nodes: { shape: "dot", borderWidth: 2 },
      edges: { smooth: false, arrowStrikethrough: false, chosen: false },
      interaction: { hover: true, selectConnectedEdges: false },
      physics: {
        solver: "forceAtlas2Based",
        forceAtlas2Based: { gravitationalConstant: -90, centralGravity: 0.02, springLength: 110, springConstant: 0.04, damping: 0.6 },
        stabilization: { fit: false },
      },
    });
    this.network.on("click", ({ pointer }) => onPick(this.at(pointer.DOM)));
    container.addEventListener("mousemove", ({ offsetX: x, offsetY: y }) => {
      container.style.cursor = Object.keys(this.at({ x, y })).length ? "pointer" : "";
    });
    this.network.on("resize", () => this.frame());
    // The layout is computed before it is shown and then frozen, so that no node moves as it is tapped.
    this.network.on("stabilizationIterationsDone", () => {
      this.network.setOptions({ physics: { enabled: false } });
      this.settled();
      container.setAttribute("aria-busy", "false");
    });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.paint());
  }

  // The node or line at a point of the screen. vis-network finds a node only by its dot, so this
  // also checks the node's name.
  at(point) {
    const { x, y } = this.network.DOMtoCanvas(point);
    const isOnName = ({ id, hidden, font }) => {
      // The lower edge of the box runs through the name.
      const { left, right, bottom } = this.network.getBoundingBox(id);
      return !hidden && left <= x && x <= right && Math.abs(y - bottom) <= font?.size;
    };
    const node = this.network.getNodeAt(point) ?? this.nodes.getIds({ filter: isOnName })[0];
    if (node !== undefined) return { node };
    const line = this.network.getEdgeAt(point);
    return line === undefined ? {} : { line: this.edges.get(line) };
  }

  // Replaces the drawn lines. `look(line)` returns a line's style.
  showLines(lines, look) {
    const shown = distinctLines(lines);
    const ids = new Set(shown.map(({ id }) => id));
    this.edges.remove(this.edges.getIds().filter((id) => !ids.has(id)));
    this.edges.update(shown.map((line) => {
      const smooth = { enabled: line.curved, type: "curvedCW", roundness: 0.15 };
      return { ...line, smooth, ...look(line) };
    }));
  }

  // Zooms to the nodes whose ids `inFocus()` returns. A subclass defines `inFocus()` and `paint()`.
  frame() {
    const nodes = this.inFocus();
    if (nodes.length) this.network.fit({ nodes, maxZoomLevel: 1.1 });
  }

  settled() {
    this.frame();
  }

  // New nodes start in a spiral around the node `near`.
  place(ids, near) {
    const known = near !== undefined && this.nodes.get(near);
    const centre = known ? this.network.getPosition(near) : { x: 0, y: 0 };
    ids.forEach((id, number) => {
      const [angle, radius] = [number * 2.4, 50 * Math.sqrt(number + 1)];
      this.nodes.add({ id, x: centre.x + radius * Math.cos(angle), y: centre.y + radius * Math.sin(angle) });
    });
    this.paint();
    if (!ids.length) return this.frame();
    this.container.setAttribute("aria-busy", "true");
    this.network.setOptions({ physics: { enabled: true } });
    this.network.stabilize(250);
  }

  palette() {
    const style = getComputedStyle(this.container);
    return { colour: (name) => style.getPropertyValue(`--${name}`), face: style.fontFamily };
  }

  // `share` is the node's weight, from 0 to 1.
  nodeLook({ name, type, share, selected, dimmed }) {
    const { colour, face } = this.palette();
    const [fill, ink, paper] = [colour(type) || colour("Concept"), colour("ink"), colour("paper")];
    const [lit, letters] = [{ background: fill, border: ink }, [...name]];
    return {
      label: letters.length > LABEL_LENGTH ? `${letters.slice(0, LABEL_LENGTH - 1).join("")}…` : name,
      size: 8 + 22 * Math.sqrt(share),
      opacity: dimmed ? 0.2 : 1,
      color: { background: fill, border: selected ? ink : paper, hover: lit, highlight: lit },
      font: { face, size: NARROW ? 20 : 16, color: dimmed ? colour("edge") : ink, strokeWidth: 4, strokeColor: paper },
    };
  }

  // A line without a phrase is a co-occurrence: the two entities only share sentences.
  lineLook({ phrase, lit, dimmed }) {
    const { colour, face } = this.palette();
    return {
      // vis-network keeps the old label when given an empty one.
      label: (lit && phrase) || " ",
      dashes: phrase ? false : [3, 5],
      width: lit ? 1.6 : 1,
      arrows: { to: { enabled: Boolean(phrase), scaleFactor: 0.45 } },
      color: { color: colour(lit ? "accent" : "edge"), opacity: dimmed ? 0.25 : 0.7 },
      font: { face, size: NARROW ? 15 : 12, color: colour("faint"), strokeWidth: 4, strokeColor: colour("paper"), align: "middle" },
    };
  }
}
