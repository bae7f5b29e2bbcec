// Draws each `.chart` from the plotly figure in its JSON script, in the theme's colours. A figure may name any
// colour token as "var(--token)". A point whose `customdata` starts with a path links to it.

const CONFIG = { displayModeBar: false, showSendToCloud: false, responsive: true };

function colour(token) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = token;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

function themed(json) {
  return JSON.parse(json, (_, value) => (typeof value === "string" && /^var\(--[\w-]+\)$/.test(value) ? colour(value) : value));
}

function template() {
  const axis = { automargin: true, fixedrange: true, zeroline: false, gridcolor: colour("var(--line)"), linecolor: colour("var(--line-strong)") };
  const family = getComputedStyle(document.body).fontFamily;
  return {
    layout: {
      font: { family, size: 11, color: colour("var(--muted)") },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      colorway: [1, 2, 3, 4, 5, 6].map((n) => colour(`var(--series-${n})`)),
      // Room for the usual labels: where they need more, plotly draws the chart a second time.
      margin: { l: 46, r: 8, t: 8, b: 24 },
      showlegend: false,
      hovermode: "closest",
      hoverlabel: { bgcolor: colour("var(--surface)"), bordercolor: colour("var(--line-strong)"), font: { family, size: 12, color: colour("var(--text)") } },
      xaxis: { ...axis, showgrid: false, showline: true },
      yaxis: { ...axis, rangemode: "tozero", nticks: 5, ticklabelstandoff: 6 },
    },
  };
}

let loading;

// Not a deferred script, which htmx and the page's later scripts would wait for: plotly is 4.7 MB.
function plotlyLoaded() {
  loading ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src: document.getElementById("plotly").href, onload, onerror }));
  });
  return loading;
}

async function draw(chart) {
  await plotlyLoaded();
  if (!chart.isConnected) return;
  const { data, layout } = themed(chart.querySelector("script").textContent);
  const canvas = chart.querySelector("div");
  const first = !canvas.data;
  await Plotly.react(canvas, data, { ...layout, template: template() }, CONFIG);
  if (!first) return;
  drawn.add(canvas);
  canvas.on("plotly_click", ({ points }) => {
    const link = points[0].customdata?.[0];
    if (link?.startsWith?.("/")) location.assign(link);
  });
}

const drawn = new Set();

function drawAll(root) {
  // Plotly holds on to a chart through its resize listener, even when the page has dropped it.
  for (const canvas of drawn) if (!canvas.isConnected && drawn.delete(canvas)) Plotly.purge(canvas);
  root.querySelectorAll(".chart").forEach(draw);
}

for (const type of ["themechange", "refreshed", "htmx:afterSettle"]) document.addEventListener(type, ({ target }) => drawAll(target));

// At first one at a time, so that each is shown without waiting for the rest.
for (const chart of document.querySelectorAll(".chart")) {
  await draw(chart).catch(reportError);
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
}
