// The drawing holds a small part of the graph, which grows as entities are opened.

const NARROW = matchMedia("(max-width: 760px)").matches;
const FIRST_SHOWN = NARROW ? 16 : 48;
const NEIGHBOURS_AT_ONCE = NARROW ? 8 : 14;
// Opening an entity keeps what is drawn, unless there is more of it than the screen can hold.
const MOST_KEPT = NARROW ? 0 : 120;
const LABEL_LENGTH = 26;

class Drawing {
  constructor(container, onPick) {
    this.shown = new Set();
    this.hiddenTypes = new Set();
    this.selected = null;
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
    this.network.on("click", ({ nodes }) => onPick(entities[nodes[0]]));
    this.network.on("hoverNode", () => (container.style.cursor = "pointer"));
    this.network.on("blurNode", () => (container.style.cursor = ""));
    this.network.on("resize", () => this.frame());
    // Laid out unseen and then left still, so that nothing moves from under a finger.
    this.network.on("stabilizationIterationsDone", () => {
      this.network.setOptions({ physics: { enabled: false } });
      this.frame();
      container.setAttribute("aria-busy", "false");
    });
    this.container = container;
  }

  clear() {
    this.nodes.clear();
    this.edges.clear();
    this.shown.clear();
  }

  startOver() {
    this.clear();
    this.selected = null;
    this.add(this.allowed(entities).slice(0, FIRST_SHOWN), { x: 0, y: 0 });
  }

  select(entity) {
    const isNew = entity && entity !== this.selected;
    this.selected = entity;
    if (!isNew) return this.paint();
    if (!this.shown.has(entity) || this.shown.size > MOST_KEPT) this.clear();
    const nearest = this.allowed(neighboursOf(entity)).slice(0, NEIGHBOURS_AT_ONCE);
    this.add([entity, ...nearest], this.positionOf(entity));
  }

  expand(entity) {
    this.add(this.undrawn(entity).slice(0, NEIGHBOURS_AT_ONCE), this.positionOf(entity));
  }

  undrawn(entity) {
    return this.allowed(neighboursOf(entity)).filter((other) => !this.shown.has(other));
  }

  allowed(candidates) {
    return candidates.filter(({ type }) => !this.hiddenTypes.has(type));
  }

  positionOf(entity) {
    return this.shown.has(entity) ? this.network.getPosition(entity.rank) : { x: 0, y: 0 };
  }

  add(wanted, centre) {
    const added = wanted.filter((entity) => !this.shown.has(entity));
    added.forEach((entity, number) => {
      this.shown.add(entity);
      const [angle, radius] = [number * 2.4, 50 * Math.sqrt(number + 1)];
      const [x, y] = [centre.x + radius * Math.cos(angle), centre.y + radius * Math.sin(angle)];
      this.nodes.add({ id: entity.rank, x, y });
    });
    this.paint();
    if (!added.length) return this.frame();
    this.container.setAttribute("aria-busy", "true");
    this.network.setOptions({ physics: { enabled: true } });
    this.network.stabilize(250);
  }

  frame() {
    const around = this.selected ? [this.selected, ...neighboursOf(this.selected)] : [...this.shown];
    const nodes = this.allowed(around).filter((e) => this.shown.has(e)).map(({ rank }) => rank);
    if (nodes.length) this.network.fit({ nodes, maxZoomLevel: 1.1 });
  }

  // One line for each pair: its first relation, or a dashed one if they only share sentences.
  lines() {
    const lines = new Map();
    const draw = (from, to, details) => {
      const id = [from.rank, to.rank].sort().join();
      if (from !== to && this.shown.has(from) && this.shown.has(to) && !lines.has(id)) {
        lines.set(id, { id, from: from.rank, to: to.rank, ...details });
      }
    };
    for (const entity of this.shown) {
      for (const relation of relationsOf(entity)) draw(relation.subject, relation.object, { relation });
    }
    for (const entity of this.shown) {
      const closest = entity.companions.filter(([rank]) => this.shown.has(entities[rank]));
      for (const [rank] of entity === this.selected ? closest : closest.slice(0, 1)) {
        draw(entity, entities[rank], {});
      }
    }
    return lines;
  }

  paint() {
    const [ink, faint, paper, edge, accent] = ["ink", "faint", "paper", "edge", "accent"].map(colour);
    const face = getComputedStyle(document.body).fontFamily;
    const near = this.selected && new Set([this.selected, ...neighboursOf(this.selected)]);
    const most = Math.max(entities[0]?.count ?? 1, 1);
    this.nodes.update([...this.shown].map((entity) => {
      const [fill, dimmed] = [colour(entity.type), near && !near.has(entity)];
      const lit = { background: fill, border: ink };
      const letters = [...entity.name];
      return {
        id: entity.rank,
        label: letters.length > LABEL_LENGTH ? `${letters.slice(0, LABEL_LENGTH - 1).join("")}…` : entity.name,
        size: 8 + 22 * Math.sqrt(entity.count / most),
        hidden: this.hiddenTypes.has(entity.type) && entity !== this.selected,
        opacity: dimmed ? 0.2 : 1,
        color: { background: fill, border: entity === this.selected ? ink : paper, hover: lit, highlight: lit },
        font: { face, size: NARROW ? 20 : 16, color: dimmed ? edge : ink, strokeWidth: 4, strokeColor: paper },
      };
    }));
    const lines = this.lines();
    this.edges.remove(this.edges.getIds().filter((id) => !lines.has(id)));
    this.edges.update([...lines.values()].map(({ relation, ...line }) => {
      const lit = [line.from, line.to].includes(this.selected?.rank);
      const phrase = relation && (relation.former ? `${relation.phrase} (former)` : relation.phrase);
      return {
        ...line,
        // vis-network keeps the old label when given an empty one.
        label: (lit && phrase) || " ",
        dashes: relation ? false : [3, 5],
        width: lit ? 1.6 : 1,
        arrows: { to: { enabled: Boolean(relation), scaleFactor: 0.45 } },
        color: { color: lit ? accent : edge, opacity: lit ? 0.7 : near ? 0.25 : 0.7 },
        font: { face, size: NARROW ? 15 : 12, color: faint, strokeWidth: 4, strokeColor: paper, align: "middle" },
      };
    }));
  }
}
