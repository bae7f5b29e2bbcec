// Keeps a page current. An element with an id and `data-live="trip session"` is replaced by its namesake from a
// fresh copy of the page (or of `data-live-url`) when the server announces one of those kinds. `kind:7` listens
// for one id only. Every announcement is also a `live` event on the document.

const REFRESH_GAP_MS = 1500;
const SILENCE_MS = 45000;
const status = document.getElementById("connection");
const stale = new Set();
let refreshing = false;

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function show(state, text) {
  status.dataset.state = state;
  status.textContent = text;
  document.getElementById("connection-lost").hidden = state !== "lost";
}

function replace(region, fresh) {
  if (region.isEqualNode(fresh)) return;
  const focused = region.contains(document.activeElement) ? document.activeElement : null;
  for (const details of region.querySelectorAll("details[id]")) {
    const twin = fresh.querySelector(`#${CSS.escape(details.id)}`);
    if (twin) twin.open = details.open;
  }
  region.replaceWith(fresh);
  htmx.process(fresh);
  if (focused) {
    const twins = [...fresh.querySelectorAll(focused.localName)];
    twins.find((twin) => (focused.id ? twin.id === focused.id : twin.isEqualNode(focused)))?.focus({ preventScroll: true });
  }
  fresh.dispatchEvent(new Event("refreshed", { bubbles: true }));
}

async function load(url, ids) {
  const response = await fetch(url, { headers: { "X-Live-Regions": ids.join(" ") } });
  if (!response.ok || response.redirected) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const id of ids) {
    const [region, fresh] = [document.getElementById(id), page.getElementById(id)];
    if (region && fresh) replace(region, fresh);
  }
}

async function refresh() {
  if (refreshing) return;
  refreshing = true;
  while (stale.size && !document.hidden) {
    const regions = [...stale].map((id) => document.getElementById(id)).filter(Boolean);
    stale.clear();
    const byUrl = Map.groupBy(regions, (region) => region.dataset.liveUrl ?? location.href);
    // A failed fetch needs no handling here: the socket fails too, and reconnecting refreshes everything.
    await Promise.allSettled([...byUrl].map(([url, group]) => load(url, group.map(({ id }) => id))));
    await sleep(REFRESH_GAP_MS);
  }
  refreshing = false;
}

function markStale(concerns) {
  for (const region of document.querySelectorAll("[data-live]")) {
    if (region.dataset.live.split(" ").some(concerns)) stale.add(region.id);
  }
  refresh();
}

function connect(failures = 0) {
  const socket = new WebSocket(location.origin.replace("http", "ws") + status.dataset.path);
  let silence;
  const lost = () => {
    clearTimeout(silence);
    socket.onclose = socket.onmessage = null;
    socket.close();
    show("lost", "Offline");
    setTimeout(connect, Math.min(500 * 2 ** failures, 10000) * (0.5 + Math.random()), failures + 1);
  };
  socket.onclose = lost;
  socket.onmessage = ({ data }) => {
    clearTimeout(silence);
    silence = setTimeout(lost, SILENCE_MS);
    const news = JSON.parse(data);
    if (news.kind === "hello") {
      show("live", "Live");
      if (failures) markStale(() => true);
      failures = 0;
    }
    const topics = [news.kind, ...(news.ids ?? []).map((id) => `${news.kind}:${id}`)];
    markStale((topic) => topics.includes(topic));
    document.dispatchEvent(new CustomEvent("live", { detail: news }));
  };
}

if (status) {
  connect();
  document.addEventListener("visibilitychange", refresh);
}
