// Fuzzy search for an entity by any of its names. Ignores case, accents, titles and small typos.

const MATCHES_LISTED = 10;

const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f.'’]/g, "").toLowerCase();
const wordsOf = (text) => fold(text).match(/[\p{L}\p{M}\p{N}+&#]+/gu) ?? [];

// Whether the words differ by one letter that is added, left out, changed, or swapped with the next.
function isOneEditFrom(one, two) {
  if (Math.abs(one.length - two.length) > 1) return false;
  let same = 0;
  while (same < one.length && one[same] === two[same]) same++;
  const [a, b] = [one.slice(same), two.slice(same)];
  const swapped = a[0] === b[1] && a[1] === b[0] && a.slice(2) === b.slice(2);
  return swapped || a.slice(1) === b.slice(1) || a.slice(1) === b || a === b.slice(1);
}

// The cost of matching a typed word to a word of a name. newskg/entity_search.py has the same costs.
function cost(typed, word) {
  if (word.startsWith(typed)) return word === typed ? 0 : 1.5;
  if (typed.length > 2 && isOneEditFrom(typed, word)) return 3;
  return word.includes(typed) ? 4 : Infinity;
}

// The best matches. An exact name comes first; other matches gain with their number of articles.
function matching(query) {
  const typed = wordsOf(query);
  const untitled = typed.filter((word) => !stored.titles.includes(word));
  const wanted = untitled.length ? untitled : typed;
  const scored = (wanted.length ? entities : []).map((entity) => {
    entity.names ??= [entity.name, ...entity.aliases].map(wordsOf);
    const scores = entity.names.map((words) => {
      const total = wanted.reduce((sum, one) => sum + Math.min(...words.map((word) => cost(one, word))), 0);
      const isLonger = words.some((word) => !typed.includes(word)) && words.length > wanted.length;
      return Math.log1p(entity.count) - total - isLonger + (total || isLonger ? 0 : 100);
    });
    return { entity, score: Math.max(...scores) };
  });
  const found = scored.filter(({ score }) => score > -Infinity).sort((a, b) => b.score - a.score);
  return found.slice(0, MATCHES_LISTED).map(({ entity }) => entity);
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
