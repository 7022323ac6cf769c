// newskg's widget: <newskg-box> draws a list of articles, and the script reports what is read.
// docs/widget.md is its reference. It is served as it is written, and has no dependency.
(() => {
  "use strict";
  const script = document.currentScript;
  if (!script || !window.customElements || customElements.get("newskg-box")) return;

  const API = new URL("api/v1/", script.src);
  const STORED = `newskg ${API}`;
  const CONSENT = "data-newskg-consent";
  const TIMEOUT_MS = 10_000;
  const RETRIES = 5;
  // An item is seen once half of it has been on screen for a second, as in the IAB's guidelines.
  const SEEN_SHARE = 0.5;
  const SEEN_MS = 1000;
  const REPORT_DELAY_MS = 500;
  const LONGEST_READ_SECONDS = 86_400;
  const TYPES = new Map([
    ["related", { path: "related", heading: "Related" }],
    ["for-you", { path: "feed", heading: "For you" }],
    ["trending", { path: "trending", heading: "Trending" }],
  ]);
  const PARAMETERS = ["category", "exclude", "max-age", "tags", "authors", "paywalled", "topics"];
  const LOOKS = ["heading", "heading-level", "pictures", "reasons"];
  // Fonts and colours are inherited. Each rule has one class, so `newskg-box .CLASS` overrides it.
  const STYLE = `
    :where(newskg-box:not([hidden])) { display: block }
    newskg-box:not([state=ready]) { display: none !important }
    .newskg-box { display: block; margin: 1.5em 0; padding: 0 }
    .newskg-heading { margin: 0 0 .5em; font-size: 1.15em }
    .newskg-list { display: grid; gap: 0 1.5em; margin: 0; padding: 0; list-style: none;
      grid-template-columns: repeat(auto-fill, minmax(min(100%, 20em), 1fr)) }
    .newskg-item { position: relative; display: flex; align-items: flex-start; gap: .75em;
      margin: 0; padding: .75em 0; min-width: 0; border-top: 1px solid;
      border-top-color: color-mix(in srgb, currentColor 20%, transparent) }
    .newskg-text { flex: 1; min-width: 0; overflow-wrap: anywhere }
    .newskg-title { display: block; font-weight: 600; line-height: 1.3; text-decoration: none }
    .newskg-title:where(:hover, :focus-visible) { text-decoration: underline }
    /* The whole item is the link's target, while its name is only the title. */
    .newskg-title::after { content: ""; position: absolute; inset: 0 }
    .newskg-meta, .newskg-why { margin-top: .3em; font-size: .8em; line-height: 1.35 }
    .newskg-picture { flex: none; width: min(6em, 30%); height: auto; aspect-ratio: 3 / 2;
      margin: 0; object-fit: cover; border-radius: 3px }`;

  const warn = (error) => console.warn(`newskg: ${error.message ?? error}`);
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const isVisible = () => document.visibilityState === "visible";
  const boxes = new Set();

  // The API.

  async function call(method, path, token, body) {
    const headers = { Authorization: `Bearer ${script.dataset.key ?? ""}` };
    if (token) headers["Newskg-Reader"] = token;
    if (body) headers["Content-Type"] = "application/json";
    const response = await fetch(new URL(path, API), {
      method,
      headers,
      body: body && JSON.stringify(body),
      credentials: "omit",
      referrerPolicy: "strict-origin",
      // A report must outlive the page that sends it.
      keepalive: method !== "GET",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(() => {
      const cause = `${API.origin} is down, or has no public key for ${location.origin}.`;
      throw Object.assign(new Error(cause), { unanswered: true });
    });
    const answer = await response.json().catch(() => ({}));
    if (response.ok) return { ...answer, retryAfter: Number(response.headers.get("Retry-After")) };
    const error = new Error(answer.detail ?? `The server answered ${response.status}.`);
    error.badToken = response.headers.get("WWW-Authenticate") === "Newskg-Reader";
    if (error.badToken) reader.discard(token);
    throw error;
  }

  // A report that is sent on leaving arrives, though the page never gets its answer.
  function report(token, events) {
    call("POST", "events", token, events).catch((error) => error.unanswered || warn(error));
  }

  // The server sends Retry-After while it is still taking in a page that it did not know.
  async function withRetries(send, isWanted) {
    for (let tries = 0; ; tries++) {
      const answer = await send();
      if (!answer.retryAfter || tries === RETRIES) return answer;
      await sleep(1000 * answer.retryAfter * 2 ** tries);
      if (!isWanted()) return answer;
    }
  }

  // Consent, and the reader's token.

  // Browsers can forbid storage. The reader then stays anonymous.
  const stored = {
    get() {
      try {
        return JSON.parse(localStorage.getItem(STORED)) ?? {};
      } catch {
        return {};
      }
    },
    set({ token, withdrawn }) {
      try {
        if (!token && !withdrawn?.length) localStorage.removeItem(STORED);
        else localStorage.setItem(STORED, JSON.stringify({ token, withdrawn }));
        return true;
      } catch {
        return false;
      }
    },
  };

  const reader = {
    // Null unless the page says now that the reader consents.
    token: null,
    ready: Promise.resolve(),
    renewed: false,

    consent: () => document.documentElement.getAttribute(CONSENT),

    update() {
      if (this.consent() !== "true") this.use(null);
      if (this.consent() === "false") this.withdraw();
      this.ready = this.ready.then(() => this.obtain()).catch(warn);
    },

    async obtain() {
      if (this.consent() !== "true") return;
      if (!stored.get().token) {
        const { token } = await call("POST", "reader");
        // Meanwhile the reader may have changed their mind, or another tab may have got a token.
        if (this.consent() !== "true") return;
        if (!stored.get().token) stored.set({ ...stored.get(), token });
      }
      this.use(stored.get().token ?? null);
    },

    use(token) {
      if (token === this.token) return;
      this.token = token;
      view.restart();
      for (const box of boxes) box.refresh();
    },

    // The token is kept, unused, until the server confirms. Without it nobody could ask again.
    withdraw() {
      const { token, withdrawn = [] } = stored.get();
      if (!token) return;
      stored.set({ withdrawn: [...withdrawn, token] });
      this.finishWithdrawals();
    },

    async finishWithdrawals() {
      for (const token of stored.get().withdrawn ?? []) {
        try {
          await call("DELETE", "reader", token);
        } catch (error) {
          if (!error.badToken) return warn(error);
        }
        const now = stored.get();
        stored.set({ ...now, withdrawn: now.withdrawn?.filter((each) => each !== token) });
      }
    },

    // The server no longer accepts the token, as after a change of its secret.
    discard(token) {
      if (token !== this.token) return;
      stored.set({ ...stored.get(), token: undefined });
      this.use(null);
      if (!this.renewed) this.update();
      this.renewed = true;
    },
  };

  // The page view, and its reading time.

  function webUrl(text) {
    // Anything else would be resolved against this page, and so pass for a link.
    if (!/^(https?:\/\/|\/)/i.test(text ?? "")) return null;
    try {
      return new URL(text, location.href).href;
    } catch {
      return null;
    }
  }

  function pageUrl() {
    const canonical = document.querySelector("link[rel=canonical][href]")?.href;
    const stated = document.querySelector("meta[property='og:url']")?.content;
    return (webUrl(canonical) ?? webUrl(stated) ?? location.href).split("#")[0];
  }

  const view = {
    url: null,
    counted: false,
    visibleSince: null,
    visibleMs: 0,

    restart() {
      Object.assign(this, { url: pageUrl(), counted: false, visibleSince: null, visibleMs: 0 });
      this.resume();
    },

    // A tab that was opened in the background, or prerendered, has not been read yet.
    resume() {
      const { url } = this;
      const { token } = reader;
      if (!token || !isVisible()) return;
      this.visibleSince ??= performance.now();
      if (this.counted) return;
      this.counted = true;
      const send = () => call("POST", "events", token, [{ type: "click", url }]);
      withRetries(send, () => token === reader.token).catch(warn);
    },

    // A hidden page may be closed with no further event, so the total is sent at each pause.
    pause() {
      if (this.visibleSince === null) return;
      this.visibleMs += performance.now() - this.visibleSince;
      this.visibleSince = null;
      const seconds = Math.min(Math.round(this.visibleMs / 100) / 10, LONGEST_READ_SECONDS);
      report(reader.token, [{ type: "click", url: this.url, seconds }]);
    },

    // A single-page site changes its URL with no new load.
    followNavigation() {
      if (pageUrl() === this.url) return;
      this.pause();
      this.restart();
      for (const box of boxes) box.refresh();
    },
  };

  // One served list: which of its items were seen or clicked.

  class Impression {
    #id;
    #token;
    #articles = new Map();
    #onScreen = new Set();
    #timers = new Map();
    #seen = new Set();
    #reported = 0;
    #reportTimer;
    #observer = new IntersectionObserver((entries) => this.#intersect(entries), {
      threshold: SEEN_SHARE,
    });

    constructor(id, token) {
      this.#id = id;
      this.#token = token;
    }

    watch(link, articleId) {
      this.#articles.set(link, articleId);
      this.#observer.observe(link);
      const clicked = (event) => event.button < 2 && this.#click(articleId);
      link.addEventListener("click", clicked);
      // The middle button opens a new tab.
      link.addEventListener("auxclick", clicked);
    }

    // Times each item that is on screen in a visible page, and stops timing the others.
    updateTimers() {
      for (const [link, articleId] of this.#articles) {
        if (!this.#onScreen.has(link) || !isVisible()) {
          clearTimeout(this.#timers.get(link));
          this.#timers.delete(link);
        } else if (!this.#timers.has(link) && !this.#seen.has(articleId)) {
          this.#timers.set(link, setTimeout(() => this.#see(link), SEEN_MS));
        }
      }
    }

    // Each report lists all that was seen so far, so one that is lost is made up for by the next.
    report(...others) {
      clearTimeout(this.#reportTimer);
      if (this.#token !== reader.token) return;
      if (this.#seen.size === this.#reported && !others.length) return;
      this.#reported = this.#seen.size;
      const seen = { type: "impression", impression_id: this.#id, article_ids: [...this.#seen] };
      report(this.#token, [seen, ...others]);
    }

    stopWatching() {
      this.#observer.disconnect();
      this.#onScreen.clear();
      this.updateTimers();
      this.#articles.clear();
      this.report();
    }

    #intersect(entries) {
      for (const { target, intersectionRatio } of entries) {
        if (intersectionRatio >= SEEN_SHARE) this.#onScreen.add(target);
        else this.#onScreen.delete(target);
      }
      this.updateTimers();
    }

    #see(link) {
      // An element that is transparent or `visibility: hidden` still intersects the screen.
      if (link.checkVisibility?.({ opacityProperty: true, visibilityProperty: true }) === false) {
        this.#timers.delete(link);
        return this.updateTimers();
      }
      this.#seen.add(this.#articles.get(link));
      clearTimeout(this.#reportTimer);
      this.#reportTimer = setTimeout(() => this.report(), REPORT_DELAY_MS);
    }

    #click(articleId) {
      this.#seen.add(articleId);
      this.report({ type: "click", article_id: articleId, impression_id: this.#id });
    }
  }

  // The box.

  // Children that are strings become text nodes, so no title is ever read as markup.
  function element(tag, name, attributes, ...children) {
    const made = document.createElement(tag);
    made.className = `newskg-${name}`;
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
    made.append(...children.filter(Boolean));
    return made;
  }

  const styled = new WeakSet();

  // A constructed sheet needs no exception in the page's content security policy.
  function addStyle(root) {
    if (styled.has(root)) return;
    styled.add(root);
    if (root.adoptedStyleSheets) {
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(STYLE);
      root.adoptedStyleSheets = [sheet, ...root.adoptedStyleSheets];
    } else {
      (root.head ?? root).append(element("style", "style", {}, STYLE));
    }
  }

  function dateText(time, language) {
    if (!time) return null;
    try {
      return new Date(time).toLocaleDateString(language || undefined, { dateStyle: "medium" });
    } catch {
      return new Date(time).toLocaleDateString();
    }
  }

  const firstSentence = (text) => text.slice(0, text.indexOf(".") + 1);

  class Box extends HTMLElement {
    static observedAttributes = ["type", "k", "url", "article-id", ...PARAMETERS, ...LOOKS];
    impression = null;
    // The number of the latest refresh. The answer to an earlier one is dropped.
    #turn = 0;
    #asked = null;
    #answer = null;
    // The ids that are drawn, and the refresh that drew them.
    #shown = [];
    #drawnTurn = 0;
    // A promise for later boxes to wait on, while this one awaits its first answer.
    #pending = null;

    connectedCallback() {
      boxes.add(this);
      addStyle(this.getRootNode());
      this.refresh();
    }

    disconnectedCallback() {
      boxes.delete(this);
      this.impression?.stopWatching();
    }

    attributeChangedCallback(name, before, after) {
      if (before !== after) this.refresh();
    }

    async refresh() {
      const turn = ++this.#turn;
      let resolve;
      this.#pending = new Promise((given) => (resolve = given));
      const release = () => {
        if (turn === this.#turn) this.#pending = null;
        resolve();
      };
      await this.#load(turn, release).finally(release);
    }

    async #load(turn, release) {
      // Waiting lets changes that come together share one request, made as the right reader.
      await started;
      await reader.ready;
      for (let busy; (busy = this.#earlier().find((box) => box.#pending)); ) await busy.#pending;
      const isWanted = () => turn === this.#turn && this.isConnected;
      if (!isWanted()) return;
      try {
        const [path, token] = [this.#path(), reader.token];
        if (this.#asked !== `${path} ${token}` || this.#repeats()) {
          const taken = this.#taken().map((id) => `&exclude=${encodeURIComponent(id)}`).join("");
          const answer = await withRetries(async () => {
            const answer = await call("GET", path + taken, token);
            // Retries can take a minute, which is too long for later boxes to wait.
            if (answer.retryAfter) release();
            return answer;
          }, isWanted);
          if (!isWanted()) return;
          [this.#asked, this.#answer] = [`${path} ${token}`, answer];
          this.impression?.stopWatching();
          this.impression = answer.impression_id && new Impression(answer.impression_id, token);
        }
        this.#draw(this.#answer.items);
      } catch (error) {
        if (!isWanted()) return;
        warn(error);
        this.#asked = null;
        this.#draw([], error);
      }
    }

    #earlier() {
      return [...boxes].filter((box) => box.getRootNode() === this.getRootNode()
        && this.compareDocumentPosition(box) & Node.DOCUMENT_POSITION_PRECEDING);
    }

    // What earlier boxes show. One that the page hides, as for another screen size, shows nothing.
    #taken() {
      const visible = this.#earlier().filter((box) => box.checkVisibility?.() !== false);
      return visible.flatMap((box) => box.#shown);
    }

    #repeats() {
      return this.#taken().some((id) => this.#shown.includes(id));
    }

    get #type() {
      const name = this.getAttribute("type") ?? "related";
      if (TYPES.has(name)) return TYPES.get(name);
      throw new Error(`Unknown type '${name}'. Types: ${[...TYPES.keys()].join(", ")}.`);
    }

    #path() {
      const query = new URLSearchParams({ k: this.getAttribute("k") ?? 5 });
      for (const name of PARAMETERS.filter((each) => this.hasAttribute(each))) {
        // In HTML, an attribute with no value means true.
        const value = this.getAttribute(name) || (name === "paywalled" ? "true" : "");
        query.set(name.replace("-", "_"), value);
      }
      const [articleId, url] = [this.getAttribute("article-id"), this.getAttribute("url")];
      if (this.#type.path !== "related") query.set("page_url", view.url);
      else if (articleId) query.set("article_id", articleId);
      else query.set("url", url ? new URL(url, location.href) : view.url);
      return `${this.#type.path}?${query}`;
    }

    #draw(served, error) {
      const items = served.filter((item) => item.title && webUrl(item.url));
      if (served.length && !items.length) warn("No article in the list has a title and a URL.");
      if (!served.length && !error) console.info(`newskg: ${this.#type.heading} has no articles.`);
      this.impression?.stopWatching();
      this.replaceChildren(...(items.length ? [this.#section(items)] : []));
      const state = error ? "error" : items.length ? "ready" : "empty";
      this.setAttribute("state", state);
      [this.#shown, this.#drawnTurn] = [items.map((item) => item.article_id), this.#turn];
      for (const box of boxes) {
        const isStale = box.#drawnTurn !== box.#turn || box.#repeats();
        if (isStale && items.length && box.#earlier().includes(this)) box.refresh();
      }
      const detail = { state, items, error: error?.message };
      this.dispatchEvent(new CustomEvent("newskg-load", { bubbles: true, composed: true, detail }));
    }

    #section(items) {
      const text = this.getAttribute("heading") ?? this.#type.heading;
      const level = this.getAttribute("heading-level")?.match(/^[1-6]$/)?.[0] ?? 2;
      const heading = text && element(`h${level}`, "heading", {}, text);
      // Safari drops the role of a list that has no markers.
      const list = element("ol", "list", { role: "list" }, ...items.map((it) => this.#item(it)));
      return element("div", "box", { role: "navigation", "aria-label": text || this.#type.heading },
        heading, list);
    }

    #item(item) {
      const date = dateText(item.published_at, this.closest("[lang]")?.lang);
      const meta = [item.category, date].filter(Boolean).join(" · ");
      const link = element("a", "title", { href: webUrl(item.url), dir: "auto" }, item.title);
      // An editor's choice is always disclosed. The reason's first sentence does that.
      const disclosure = item.rule && firstSentence(item.why);
      const why = this.#isOn("reasons", false) ? item.why : disclosure;
      const text = element("div", "text", {}, link,
        meta && element("div", "meta", {}, meta),
        why && element("div", "why", { lang: "en" }, why));
      const src = this.#isOn("pictures", true) && webUrl(item.image_url);
      // The title is beside the picture, so a screen reader needs no other text for it.
      const picture = src && element("img", "picture", { alt: "", loading: "lazy", src });
      if (picture) picture.addEventListener("error", () => picture.remove());
      this.impression?.watch(link, item.article_id);
      const entry = element("li", "item", {}, text, picture);
      entry.toggleAttribute("data-paywalled", Boolean(item.paywalled));
      if (item.rule) entry.dataset.rule = item.rule;
      return entry;
    }

    #isOn(name, byDefault) {
      return this.hasAttribute(name) ? this.getAttribute(name) !== "false" : byDefault;
    }
  }

  // Starting.

  function onVisibility(visible) {
    if (visible) view.resume();
    else view.pause();
    for (const { impression } of boxes) {
      impression?.updateTimers();
      if (!visible) impression?.report();
    }
  }

  // The canonical URL may come after this script in the page.
  const started = new Promise((resolve) => {
    if (document.readyState !== "loading") resolve();
    else document.addEventListener("DOMContentLoaded", resolve);
  }).then(() => {
    view.restart();
    reader.finishWithdrawals();
    reader.update();
    new MutationObserver(() => reader.update())
      .observe(document.documentElement, { attributeFilter: [CONSENT] });
    new MutationObserver(() => view.followNavigation())
      .observe(document.head, { subtree: true, childList: true, attributeFilter: ["href"] });
    window.navigation?.addEventListener("currententrychange", () => view.followNavigation());
    addEventListener("popstate", () => view.followNavigation());
    document.addEventListener("visibilitychange", () => onVisibility(isVisible()));
    addEventListener("pagehide", () => onVisibility(false));
    // The reader may have withdrawn in another tab, or on a later page before coming back here.
    const dropWithdrawnToken = () => stored.get().token === reader.token || reader.use(null);
    addEventListener("storage", dropWithdrawnToken);
    addEventListener("pageshow", (event) => {
      if (event.persisted) dropWithdrawnToken();
      onVisibility(isVisible());
    });
  });

  customElements.define("newskg-box", Box);
})();
