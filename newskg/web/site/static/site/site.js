// Reload a page that Back restored from the back/forward cache, which ignores cache headers. A feed
// would otherwise still show the article that was just read, or be shown after logging out.
addEventListener("pageshow", (event) => {
  if (!event.persisted || !document.querySelector("[data-always-fresh]")) return;
  history.replaceState({ ...history.state, cameBack: true }, "");
  location.reload();
});

// After "More articles", keep the list in the page's history entry, so that Back shows it to the same
// reader again. A new feed would have another order, and the reader would lose their place.
const front = document.querySelector("[data-front-page]");
if (front) {
  const reader = front.dataset.frontPage;
  const keep = () => {
    // When the list is put back, a link that takes the focus would scroll the page to itself.
    for (const link of front.querySelectorAll("[autofocus]")) link.autofocus = false;
    // The browser would restore the scroll position before the list is back in the page.
    history.scrollRestoration = "manual";
    history.replaceState({ reader, list: front.innerHTML, top: scrollY }, "", "?continued");
  };
  addEventListener("htmx:afterSettle", keep);
  for (const event of ["click", "scrollend"]) {
    addEventListener(event, () => history.state?.list && keep());
  }
  if ("continued" in front.dataset) {
    const kept = history.state;
    const [visit] = performance.getEntriesByType("navigation");
    if (kept?.list && kept.reader === reader && (visit.type === "back_forward" || kept.cameBack)) {
      front.innerHTML = kept.list;
      htmx.process(front);
      scrollTo({ top: kept.top, behavior: "instant" });
      keep();
    } else {
      location.replace(location.pathname);
    }
  }
}

// Take out a picture that does not load, so that it leaves no gap. Some fail before this script runs.
const removePicture = (picture) => (picture.closest(".picture-link") ?? picture).remove();
addEventListener("error", ({ target }) => target.matches?.(".picture") && removePicture(target), true);
for (const picture of document.querySelectorAll(".picture")) {
  if (picture.complete && picture.currentSrc && !picture.naturalWidth) removePicture(picture);
}

// htmx shows nothing when a request fails. Following the link itself shows the reader why.
for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  addEventListener(failure, ({ detail }) => {
    if (detail.elt.href) location.assign(detail.elt.href);
  });
}

// Check an upload's size here: the server cuts off a very large one without an explanation.
addEventListener("change", ({ target }) => {
  const most = Number(target.dataset.mostBytes);
  if (!most) return;
  const tooLarge = target.files[0]?.size > most;
  target.setCustomValidity(tooLarge ? `A picture may be up to ${most / 2 ** 20} MB.` : "");
  target.reportValidity();
});

// On a phone the sections scroll sideways, and the open one may be out of sight.
// `scrollIntoView` would also move where Tab starts, past the skip link.
const openSection = document.querySelector(".masthead-sections [aria-current]");
if (openSection) {
  const centred = openSection.offsetLeft - (innerWidth - openSection.offsetWidth) / 2;
  openSection.parentElement.scrollLeft = centred;
}
