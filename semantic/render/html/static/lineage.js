// The page of a metric's, a model's or a column's lineage, from the data of graph.py.

const ROLES = { source: "Source table", model: "Model", metric: "Metric" };
let graph;

function readGraph() {
  const { nodes, edges, steps } = JSON.parse(document.getElementById("graph-data").textContent);
  for (const node of nodes) Object.assign(node, { card: nodes[node.card], columns: [], inputs: [], readers: [], isHurt: false });
  for (const node of nodes) if (!node.role) node.card.columns.push(node);
  for (const [from, to, isValue] of edges) {
    nodes[from].readers.push({ node: nodes[to], isValue });
    nodes[to].inputs.push({ node: nodes[from], isValue });
  }
  for (const fault of nodes.filter((node) => node.incident)) {
    for (const node of reached(fault, "readers").found) node.isHurt = node.state !== "healthy";
  }
  return { nodes, steps: Object.entries(steps).map(([metric, next]) => ({ metric: nodes[metric], next })) };
}

const nameOf = (node) => (node.role ? node.label : node.key);
const kindOf = (node) => ROLES[node.role] ?? `Column of a ${node.card.role}`;
const linkTo = (node) => html("a", { href: address("lineage", node.key) }, nameOf(node));

function pathOf(node, { metric, next }) {
  const path = [];
  for (let at = graph.nodes.indexOf(node); at !== -1; at = next[at]) path.push(graph.nodes[at]);
  return [...path, metric];
}

function pathList(title, paths, heading) {
  const items = paths.map((path) =>
    html("li", {}, heading(path), html("div", { class: "code" }, path.flatMap((node, n) => [n ? " → " : "", linkTo(node)]))),
  );
  return items.length > 0 && html("div", { class: "card" }, html("h2", {}, title), html("ol", { class: "paths", "data-first": 8 }, items));
}

function showNode(holder, node) {
  const place = graph.nodes.indexOf(node);
  const below = graph.steps.filter(({ next }) => place in next).map((steps) => pathOf(node, steps));
  const own = graph.steps.find(({ metric }) => metric === node);
  const sources = [...reached(node, "inputs").found].filter((each) => each.card.role === "source" && !each.role && each.card !== node.card);
  const names = (title, nodes) => nodes.length > 0 && html("div", { class: "card" }, html("h2", {}, title), html("ol", { class: "paths code", "data-first": 8 }, nodes.map((each) => html("li", {}, linkTo(each)))));
  const metricPage = (metric) => html("a", { href: address("metrics", metric.key) }, html("b", {}, metric.label));
  const drawing = html("div", { class: "card" });
  filled(holder, {}, [
    node.incident && html("a", { class: `notice ${node.state}`, href: address("incidents", node.incident) }, html("b", {}, `${node.headline}.`), " →"),
    own && html("p", {}, html("a", { href: address("metrics", node.key) }, "See its values and its history")),
    drawing,
    pathList(`It reaches ${counted(below.length, "metric")}`, below, (path) => metricPage(path.at(-1))),
    own
      ? pathList(`It comes from ${counted(sources.length, "source column")}`, sources.filter((each) => graph.nodes.indexOf(each) in own.next).map((each) => pathOf(each, own)), () => "")
      : names(`It comes from ${counted(sources.length, "source column")}`, sources),
    names("Its columns that metrics depend on", node.columns),
  ]);
  for (const list of holder.querySelectorAll("[data-first]")) shorten(list);
  drawGraph(drawing, node);
}

function showMatches(holder, text, most = 10) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const rank = (node) => [node.key.toLowerCase() !== words.join(" "), !node.role, node.role !== "metric"].map(Number).join("");
  const matches = graph.nodes.filter((node) => words.every((word) => `${node.key} ${node.label}`.toLowerCase().includes(word)));
  matches.sort((one, other) => rank(one).localeCompare(rank(other)));
  const items = matches.slice(0, most).map((node) => html("li", {}, html("a", { href: address("lineage", node.key) }, nameOf(node), html("small", {}, kindOf(node)))));
  holder.replaceChildren();
  if (!words.length) return;
  filled(holder, {}, [
    items.length ? html("ul", { class: "rows" }, items) : html("p", { class: "muted" }, "No metric depends on anything of that name."),
    matches.length > most && button(`Show more of ${matches.length.toLocaleString("en")}`, () => showMatches(holder, text, most * 5), { class: "show-more" }),
  ]);
}

// With no name, it opens on the first problem, or else on the first metric.
function showLineage(name) {
  const page = document.getElementById("lineage");
  const [search, matches, holder] = ["input", "#matches", "#neighbourhood"].map((selector) => page.querySelector(selector));
  if (!graph) {
    graph = readGraph();
    search.addEventListener("input", () => showMatches(matches, search.value));
    search.addEventListener("keydown", ({ key }) => key === "Enter" && matches.querySelector("a")?.click());
  }
  const named = graph.nodes.find((each) => each.key === name) ?? graph.nodes.find((each) => each.key.toLowerCase() === name.toLowerCase());
  const node = name ? named : (graph.nodes.find((each) => each.incident) ?? graph.nodes.find((each) => each.role === "metric"));
  search.value = "";
  for (const part of [matches, holder]) part.replaceChildren();
  page.querySelector(".eyebrow").textContent = node ? `Lineage: ${kindOf(node).toLowerCase()}` : "Lineage";
  page.querySelector("h1").textContent = node ? nameOf(node) : `No metric here depends on ${name || "a table"}`;
  if (node) showNode(holder, node);
}
