// The theme, the list of metrics and the charts' readouts.

const byId = (id) => document.getElementById(id);
const root = document.documentElement;
root.classList.add("has-script");

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

byId("theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
});

const METRICS_AT_FIRST = 20;
const metricRows = [...document.querySelectorAll(".metric")];

function listMetrics(most = METRICS_AT_FIRST) {
  const words = byId("metric-search").value.toLowerCase().split(/\s+/);
  const health = byId("metric-health").value;
  const matching = metricRows.filter(
    (row) => words.every((word) => row.dataset.words.includes(word)) && row.dataset.health.includes(health),
  );
  const shown = new Set(matching.slice(0, most));
  for (const row of metricRows) row.hidden = !shown.has(row);
  byId("no-metric").hidden = shown.size > 0;
  byId("more-metrics").hidden = shown.size === matching.length;
  byId("more-metrics").textContent = `Show all ${matching.length}`;
}

function resetMetrics(health, most) {
  byId("metric-search").value = "";
  byId("metric-health").value = health;
  listMetrics(most);
}

function revealMetric(hash) {
  const row = metricRows.find((each) => `#${each.id}` === hash);
  if (!row) return;
  if (row.hidden) resetMetrics("", Infinity);
  row.open = true;
  row.scrollIntoView();
}

byId("metric-search").addEventListener("input", () => listMetrics());
byId("metric-health").addEventListener("change", () => listMetrics());
byId("more-metrics").addEventListener("click", () => listMetrics(Infinity));
addEventListener("beforeprint", () => listMetrics(Infinity));
document.addEventListener("click", ({ target }) => {
  const link = target.closest("a");
  if (link?.dataset.show) resetMetrics(link.dataset.show);
  else if (link) revealMetric(link.hash);
});
listMetrics();
revealMetric(location.hash);

for (const chart of document.querySelectorAll(".chart")) {
  const readouts = chart.dataset.readouts.split("|");
  const output = chart.querySelector("output");
  const last = readouts.length - 1;
  let place = last;
  const read = (wanted) => {
    place = Math.min(Math.max(Math.round(wanted), 0), last);
    output.style.setProperty("--at", `${last ? (100 * place) / last : 50}%`);
    output.replaceChildren(element("span", {}, readouts[place]));
  };
  chart.addEventListener("pointermove", ({ clientX }) => {
    const { left, width } = chart.getBoundingClientRect();
    read(((clientX - left) / width) * last);
  });
  chart.addEventListener("focus", () => read(place));
  chart.addEventListener("keydown", ({ key }) => read(place + ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0)));
  for (const leaving of ["pointerleave", "blur"]) chart.addEventListener(leaving, () => output.replaceChildren());
}
