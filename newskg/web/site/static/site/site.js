// Back may restore a page from memory, whatever its headers say. A feed would then still show the
// article that was just read.
addEventListener("pageshow", (event) => {
  if (event.persisted && document.querySelector("[data-always-fresh]")) location.reload();
});

// htmx shows nothing when a request fails. Following the link itself shows the reader why.
for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  addEventListener(failure, ({ detail }) => {
    if (detail.elt.href) location.assign(detail.elt.href);
  });
}

// The server refuses a very large upload before any page can explain why.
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
