// Keeps a page current. An element with an id and `data-live="trips config"` is replaced by its namesake from a
// fresh copy of the page (or of `data-live-url`) when the server announces one of those kinds. `config:agent:7` and
// `steps:session:7` listen for one agent or session. `data-live-every` gives the fewest seconds between copies, and
// `data-keep` an element that survives them. Every announcement is also a `live` event on the document.

const SHORTEST_GAP_MS = 1000;
const SILENCE_MS = 50000;
const status = document.getElementById("connection");
const stale = new Set();
const loadedAt = new Map();
const sources = new WeakMap();
let refreshing = false;

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const regions = () => [...document.querySelectorAll("[data-live]")];
const source = (region) => region.outerHTML.replaceAll(/name="csrfmiddlewaretoken" value="\w+"/g, "");
const twinIn = (fresh, element) => fresh.querySelector(`#${CSS.escape(element.id)}`);

function show(state, text) {
  status.dataset.state = state;
  status.textContent = text;
  document.getElementById("connection-lost").hidden = state !== "lost";
}

function replace(region, fresh) {
  if (sources.get(region) === source(fresh)) return;
  sources.set(fresh, source(fresh));
  const focused = region.contains(document.activeElement) ? document.activeElement : null;
  for (const details of region.querySelectorAll("details[id]")) twinIn(fresh, details)?.toggleAttribute("open", details.open);
  for (const kept of region.querySelectorAll("[data-keep]")) twinIn(fresh, kept)?.replaceWith(kept);
  region.replaceWith(fresh);
  htmx.process(fresh);
  if (focused) {
    const twins = [...fresh.querySelectorAll(focused.localName)];
    twins.find((twin) => (focused.id ? twin.id === focused.id : twin.isEqualNode(focused)))?.focus({ preventScroll: true });
  }
  fresh.dispatchEvent(new Event("refreshed", { bubbles: true }));
}

/** Nothing is taken from under the reader: a selection, an open menu, or a form that is being confirmed. */
function isInUse(region) {
  const selection = getSelection();
  const selected = !selection.isCollapsed && region.contains(selection.anchorNode);
  return selected || Boolean(region.querySelector(".menu[open], .chart:hover, :active") ?? document.querySelector("dialog[open]"));
}

function isDue(region) {
  const waited = performance.now() - (loadedAt.get(region.id) ?? 0);
  return stale.has(region.id) && waited >= 1000 * (region.dataset.liveEvery ?? 0) && !isInUse(region);
}

async function load(url, group) {
  for (const { id } of group) {
    stale.delete(id);
    loadedAt.set(id, performance.now());
  }
  const response = await fetch(url, { redirect: "manual" });
  if (!response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const region of group) {
    const fresh = page.getElementById(region.id);
    if (isInUse(region)) stale.add(region.id);
    else if (fresh && region.isConnected) replace(region, fresh);
  }
}

async function refresh() {
  if (refreshing) return;
  refreshing = true;
  while (!document.hidden && regions().some(({ id }) => stale.has(id))) {
    const started = performance.now();
    const byUrl = Map.groupBy(regions().filter(isDue), (region) => region.dataset.liveUrl ?? location.href);
    // A failed fetch needs no handling here: the socket fails too, and reconnecting refreshes everything.
    await Promise.allSettled([...byUrl].map(([url, group]) => load(url, group)));
    // A busy server is asked less often.
    await sleep(Math.min(Math.max(SHORTEST_GAP_MS, 5 * (performance.now() - started)), 10000));
  }
  refreshing = false;
}

function hear(news) {
  const topics = new Set([news.kind]);
  for (const id of news.agents ?? []) topics.add(`${news.kind}:agent:${id}`);
  for (const id of news.sessions ?? []) topics.add(`${news.kind}:session:${id}`);
  // "hello" opens each connection, and anything may have happened before it.
  const concerns = (topic) => news.kind === "hello" || topics.has(topic) || (news.everywhere && topic.startsWith(`${news.kind}:`));
  for (const region of regions()) if (region.dataset.live.split(" ").some(concerns)) stale.add(region.id);
  refresh();
  document.dispatchEvent(new CustomEvent("live", { detail: news }));
}

function connect(failures = 0) {
  const socket = new WebSocket(location.origin.replace("http", "ws") + status.dataset.path);
  let silence = setTimeout(lost, SILENCE_MS);

  function lost(event) {
    clearTimeout(silence);
    socket.onclose = socket.onmessage = null;
    socket.close();
    show("lost", "Offline");
    if (event?.code === 4403) return location.reload(); // signed out, or no longer a member
    setTimeout(connect, Math.min(500 * 2 ** failures, 8000) * (0.5 + Math.random()), failures + 1);
  }

  socket.onclose = lost;
  socket.onmessage = ({ data }) => {
    clearTimeout(silence);
    silence = setTimeout(lost, SILENCE_MS);
    failures = 0;
    if (status.dataset.state !== "live") show("live", "Live");
    hear(JSON.parse(data));
  };
}

if (status) {
  for (const region of regions()) sources.set(region, source(region));
  connect();
  document.addEventListener("visibilitychange", refresh);
}
