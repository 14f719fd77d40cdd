// Finding, selecting and focusing in the lineage graph, by pointer or by keyboard.

const canvas = byId("canvas");
const MOST_MATCHES = 10;
const MOST_PROBLEMS_AT_FIRST = 60;
const LEAST_FITTED_ZOOM = 0.64;
let drawing, shown, selected, caption, zoom;

function setZoom(wanted) {
  zoom = Math.min(Math.max(wanted, 0.1), 2);
  canvas.style.zoom = zoom;
}

function show(wanted, title, node) {
  shown = new Set(wanted);
  caption = title;
  drawing = draw(canvas, shown);
  setZoom(Math.min(Math.max((byId("viewport").clientWidth - 16) / drawing.width, LEAST_FITTED_ZOOM), 1));
  select(node);
  const [first] = drawing.buttons.values();
  const entry = drawing.buttons.get(node) ?? first;
  if (entry) entry.tabIndex = 0;
}

function select(node) {
  selected = node;
  const isSet = node !== undefined;
  const [lit, feeds] = isSet ? [below(node), above(node)] : [new Set(), new Set()];
  canvas.classList.toggle("has-selection", isSet);
  for (const [own, button] of drawing.buttons) {
    const standsFor = drawing.hasColumns ? [own] : cardOf(own).nodes;
    button.classList.toggle("lit", standsFor.some((each) => lit.has(each)));
    button.classList.toggle("feeds", standsFor.some((each) => feeds.has(each)));
    button.ariaPressed = standsFor.includes(node);
  }
  for (const { path, ends } of drawing.lines) {
    path.classList.toggle("lit", ends.some(([from]) => lit.has(from)));
    path.classList.toggle("feeds", ends.some(([, to]) => feeds.has(to)));
  }
  byId("focus").disabled = !isSet;
  byId("selection").replaceChildren(...(isSet ? describe(node, lit, feeds) : [caption]));
}

function describe(node, lit, feeds) {
  const isSource = (each) => cardOf(each).role === "source" && each !== headOf(each);
  const [verb, noun, names] = isMetric(node)
    ? ["is computed from", "source column", [...feeds].filter(isSource).map((each) => nodes[each].name)]
    : ["reaches", "metric", [...lit].filter(isMetric).map((each) => nodes[each].label)];
  const listed = names.sort().slice(0, 6).join(", ") + (names.length > 6 ? ", …" : "");
  const count = `${names.length} ${noun}${names.length === 1 ? "" : "s"}`;
  return [element("b", {}, nodes[node].name), ` ${verb} ${count}${listed && ": "}${listed}`];
}

function focusOn(node, isSelected = true) {
  show([...above(node), ...below(node)], `The paths through ${nodes[node].name}. ${HOW}`, isSelected ? node : undefined);
}

const HOW = "Click a node to light up what depends on it; double-click to show only its paths.";
const problems = new Set([...hurt, ...everyNode.filter(isAiling)]);
const showAll = () => show(everyNode, `Every path from a source to a metric. ${HOW}`);
const showProblems = () => show(problems, `The paths from each problem to the metrics that it affects. ${HOW}`);

canvas.addEventListener("click", ({ target }) => {
  const node = target.dataset.node && Number(target.dataset.node);
  select(node === selected ? undefined : node);
});
canvas.addEventListener("dblclick", ({ target }) => target.dataset.node && focusOn(Number(target.dataset.node)));
canvas.addEventListener("keydown", (event) => {
  if (event.key === "Escape") return select(undefined);
  const [across, down] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key] ?? [];
  if (across === undefined) return;
  event.preventDefault();
  const here = drawing.anchors.get(Number(event.target.dataset.node));
  const distance = ([, { x, y }]) => 1000 * Math.abs(x - here.x) + Math.abs(y - here.y);
  const [nearest] = [...drawing.anchors]
    .filter(([, { x, y }]) => Math.sign(x - here.x) === across && (across || Math.sign(y - here.y) === down))
    .sort((a, b) => distance(a) - distance(b));
  if (!nearest) return;
  event.target.tabIndex = -1;
  Object.assign(drawing.buttons.get(nearest[0]), { tabIndex: 0 }).focus();
});
byId("focus").addEventListener("click", () => focusOn(selected));
byId("show-all").addEventListener("click", showAll);
byId("show-broken").addEventListener("click", showProblems);
byId("show-broken").disabled = !problems.size;
byId("zoom-in").addEventListener("click", () => setZoom(zoom * 1.25));
byId("zoom-out").addEventListener("click", () => setZoom(zoom / 1.25));
for (const button of document.querySelectorAll("[data-lineage]")) {
  const node = nodeOfMetric(button.dataset.lineage);
  button.disabled = node === undefined;
  button.addEventListener("click", () => {
    focusOn(node);
    byId("lineage").scrollIntoView();
    drawing.buttons.get(node).focus({ preventScroll: true });
  });
}

const finder = byId("node-search");
let matches = [];
let active = 0;

function offer(found, place = 0) {
  [matches, active] = [found, (place + found.length) % (found.length || 1)];
  const options = matches.map((node, at) => {
    const option = element("li", { id: `match-${at}`, role: "option", ariaSelected: at === active }, nodes[node].name);
    option.addEventListener("pointerdown", () => choose(node));
    return option;
  });
  byId("matches").replaceChildren(...options);
  byId("matches").hidden = !matches.length;
  finder.ariaExpanded = matches.length > 0;
  finder.setAttribute("aria-activedescendant", options[active]?.id ?? "");
}

function choose(node) {
  finder.value = nodes[node].name;
  offer([]);
  focusOn(node);
}

finder.addEventListener("input", () => {
  const words = finder.value.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = ({ name, label }) => words.every((word) => `${name} ${label}`.toLowerCase().includes(word));
  const found = words.length ? everyNode.filter((node) => fits(nodes[node])) : [];
  offer(found.sort((a, b) => nodes[a].name.length - nodes[b].name.length).slice(0, MOST_MATCHES));
  if (words.length && !found.length) byId("selection").textContent = "Nothing on a metric's path has that name.";
});
finder.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Enter" && matches.length) choose(matches[active]);
  if (!step) return;
  event.preventDefault();
  offer(matches, active + step);
});
finder.addEventListener("blur", () => offer([]));

if (nodes.length <= MOST_COLUMNS_DRAWN) showAll();
else if (problems.size && problems.size <= MOST_PROBLEMS_AT_FIRST) showProblems();
else focusOn(nodeOfMetric(metricRows[0].id.replace("metric-", "")) ?? 0, false);
