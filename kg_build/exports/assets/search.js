// Finding an entity by any of its names, whatever the case and accents.

const MATCHES_LISTED = 10;

const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f.'’]/g, "").toLowerCase();

// A whole name first, then the start of a word, then any part; the most mentioned of each first.
function matching(query) {
  const wanted = fold(query).trim().replace(/\s+/g, " ");
  const patterns = [`\n ${wanted}\n`, ` ${wanted}`, wanted];
  const tiers = patterns.map(() => []);
  for (const entity of wanted ? entities : []) {
    entity.folded ??= fold(`\n ${[entity.name, ...entity.aliases].join("\n ")}\n`);
    tiers[patterns.findIndex((pattern) => entity.folded.includes(pattern))]?.push(entity);
  }
  return tiers.flat().slice(0, MATCHES_LISTED);
}

function setUpSearch(input, list, onPick) {
  let [found, active] = [[], 0];

  function setOpen(open) {
    list.hidden = !open;
    input.setAttribute("aria-expanded", open);
  }

  function pick(entity) {
    input.value = "";
    input.blur();
    onPick(entity);
  }

  function render() {
    const options = found.map((entity, number) => {
      const option = element("li", { className: "row", id: `match-${number}` },
        dot(entity.type), entity.name, faintText(counted(entity.count, "article")));
      option.setAttribute("role", "option");
      option.setAttribute("aria-selected", number === active);
      option.onclick = () => pick(entity);
      return option;
    });
    list.replaceChildren(...(options.length ? options : [element("li", { className: "faint" }, "No such entity")]));
    input.setAttribute("aria-activedescendant", `match-${active}`);
    setOpen(Boolean(input.value.trim()));
  }

  input.oninput = input.onfocus = () => {
    [found, active] = [matching(input.value), 0];
    render();
  };
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && found.length) {
      event.preventDefault();
      active = (active + step + found.length) % found.length;
      render();
    } else if (event.key === "Enter" && found.length) {
      pick(found[active]);
    }
  };
  input.onblur = () => setOpen(false);
  // Without this the input would lose focus, and the list close, before the click lands.
  list.onmousedown = (event) => event.preventDefault();
}
