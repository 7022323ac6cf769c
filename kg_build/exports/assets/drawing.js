// Draws a small part of the graph, and adds an entity's neighbours when the user opens it.

const FIRST_SHOWN = NARROW ? 16 : 48;
const NEIGHBOURS_AT_ONCE = NARROW ? 8 : 14;
// Opening an entity clears the drawing first if more entities than this are drawn.
const MOST_KEPT = NARROW ? 0 : 120;

class Drawing extends Canvas {
  constructor(container, onPick) {
    super(container, ({ node, line }) => {
      // A click on a line picks both of its ends. If one is already selected, it stays first.
      const ends = line ? [entities[line.from], entities[line.to]] : [entities[node]];
      onPick(...(ends[1] === this.selected ? ends.reverse() : ends));
    });
    this.shown = new Set();
    this.hiddenTypes = new Set();
    this.selected = null;
  }

  clear() {
    this.nodes.clear();
    this.edges.clear();
    this.shown.clear();
  }

  startOver() {
    this.clear();
    this.selected = null;
    this.add(this.allowed(entities).slice(0, FIRST_SHOWN));
  }

  select(entity) {
    const isNew = entity && entity !== this.selected;
    this.selected = entity;
    if (!isNew) return this.paint();
    if (!this.shown.has(entity) || this.shown.size > MOST_KEPT) this.clear();
    const nearest = this.allowed(neighboursOf(entity)).slice(0, NEIGHBOURS_AT_ONCE);
    this.add([entity, ...nearest], entity);
  }

  expand(entity) {
    this.add(this.undrawn(entity).slice(0, NEIGHBOURS_AT_ONCE), entity);
  }

  undrawn(entity) {
    return this.allowed(neighboursOf(entity)).filter((other) => !this.shown.has(other));
  }

  allowed(candidates) {
    return candidates.filter(({ type }) => !this.hiddenTypes.has(type));
  }

  add(wanted, near) {
    const added = wanted.filter((entity) => !this.shown.has(entity));
    for (const entity of added) this.shown.add(entity);
    this.place(added.map(({ rank }) => rank), near?.rank);
  }

  inFocus() {
    const around = this.selected ? [this.selected, ...neighboursOf(this.selected)] : [...this.shown];
    return this.allowed(around).filter((e) => this.shown.has(e)).map(({ rank }) => rank);
  }

  // The lines between drawn entities: relations first, the best first, then co-occurrences.
  lines() {
    const lines = [];
    const draw = (from, to, phrase) => {
      if (from !== to && this.shown.has(from) && this.shown.has(to)) lines.push({ from: from.rank, to: to.rank, phrase });
    };
    for (const entity of this.shown) {
      for (const relation of relationsOf(entity).filter((each) => !isMirrored(each))) {
        draw(relation.subject, relation.object, relation.phrase + (relation.former ? " (former)" : ""));
      }
    }
    for (const entity of this.shown) {
      const closest = entity.companions.filter(([rank]) => this.shown.has(entities[rank]));
      for (const [rank] of entity === this.selected ? closest : closest.slice(0, 1)) {
        draw(entity, entities[rank]);
      }
    }
    return lines;
  }

  paint() {
    const near = this.selected && new Set([this.selected, ...neighboursOf(this.selected)]);
    const most = Math.max(entities[0]?.count ?? 1, 1);
    this.nodes.update([...this.shown].map((entity) => {
      const [selected, dimmed] = [entity === this.selected, near && !near.has(entity)];
      return {
        id: entity.rank,
        hidden: this.hiddenTypes.has(entity.type) && !selected,
        ...this.nodeLook({ ...entity, share: entity.count / most, selected, dimmed }),
      };
    }));
    this.showLines(this.lines(), ({ from, to, phrase }) => {
      const lit = [from, to].includes(this.selected?.rank);
      return this.lineLook({ phrase, lit, dimmed: near && !lit });
    });
  }
}
