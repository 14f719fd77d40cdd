// The lineage graph: what reaches what, and how a part of it is drawn.

const { nodes, cards, edges } = JSON.parse(byId("graph-data").textContent);
const SIZE = { card: 190, gap: 52, head: 30, row: 22, between: 14, margin: 20 };
const MOST_COLUMNS_DRAWN = 260;

const readers = nodes.map(() => []);
const inputs = nodes.map(() => []);
for (const [from, to] of edges) {
  readers[from].push(to);
  inputs[to].push(from);
}

const cardOf = (node) => cards[nodes[node].card];
const headOf = (node) => cardOf(node).nodes[0];
const isMetric = (node) => cardOf(node).role === "metric";
const isAiling = (node) => !["healthy", undefined].includes(nodes[node].state);
const everyNode = [...nodes.keys()];
const nodeOfMetric = (name) => everyNode.find((node) => isMetric(node) && nodes[node].name === name);

function reach(starts, next) {
  const found = new Set(starts);
  for (const node of found) for (const other of next[node]) found.add(other);
  return found;
}

// A table stands for all its columns.
const withColumns = (node) => (node === headOf(node) ? cardOf(node).nodes : [node]);
const below = (node) => reach(withColumns(node), readers);
const above = (node) => reach(withColumns(node), inputs);

// From each column or table with a finding, down to the metrics that it has made unwell.
const aboveAiling = reach(everyNode.filter((node) => isMetric(node) && isAiling(node)), inputs);
const faults = everyNode.filter((node) => !isMetric(node) && isAiling(node));
const hurt = new Set([...reach(faults, readers)].filter((node) => aboveAiling.has(node)));

// The layout library has placed all the cards. Those that are shown close up, each towards what it reads.
function stack(shownCards, rowsOf) {
  const layerOf = (card) => (card.role === "metric" ? Infinity : card.layer);
  const layers = [...new Set(shownCards.map(layerOf))].sort((a, b) => a - b);
  const heightOf = (card) => SIZE.head + SIZE.row * (rowsOf(card).length - 1);
  const stacks = layers.map((layer) => shownCards.filter((card) => layerOf(card) === layer));
  const heights = stacks.map((each) => each.reduce((sum, card) => sum + heightOf(card) + SIZE.between, 0));
  const tallest = Math.max(0, ...heights);
  const places = new Map();
  const meanHeight = (read) => {
    const placed = [...new Set(read.map(cardOf))].filter((card) => places.has(card));
    const last = Math.max(...placed.map((card) => places.get(card).x));
    const nearest = placed.map((card) => places.get(card)).filter(({ x }) => x === last);
    return nearest.reduce((sum, { y }) => sum + y / nearest.length, 0);
  };
  stacks.forEach((each, column) => {
    // A short layer that edges pass over keeps to the top, out of their way.
    const isPassed = column > 0 && column < stacks.length - 1 && heights[column] < heights.at(-1) / 3;
    const slack = isPassed ? 0 : (tallest - heights[column]) / each.length;
    let y = SIZE.margin + slack / 2;
    const pull = new Map(each.map((card) => [card, meanHeight(card.nodes.flatMap((node) => inputs[node]))]));
    for (const card of each.sort((a, b) => pull.get(a) - pull.get(b) || a.order - b.order)) {
      places.set(card, { x: SIZE.margin + column * (SIZE.card + SIZE.gap), y });
      y += heightOf(card) + SIZE.between + slack;
    }
  });
  const width = layers.length * (SIZE.card + SIZE.gap) - SIZE.gap + 2 * SIZE.margin;
  return { places, width, height: tallest - SIZE.between + 2 * SIZE.margin };
}

// Returns the size, the button of each node that is drawn, and the line of each edge with its ends.
function draw(canvas, shown) {
  const hasColumns = shown.size <= MOST_COLUMNS_DRAWN;
  const rowsOf = (card) => card.nodes.filter((node, row) => !row || (hasColumns && shown.has(node)));
  const { places, width, height } = stack([...new Set([...shown].map(cardOf))], rowsOf);
  const buttons = new Map();
  const anchors = new Map();
  const boxes = [...places].map(([card, { x, y }]) => {
    const box = element("div", { className: "card", style: `left:${x}px;top:${y}px;width:${SIZE.card}px` });
    box.dataset.role = card.role;
    rowsOf(card).forEach((node, row) => {
      const size = row ? SIZE.row : SIZE.head;
      const { name, label } = nodes[node];
      const ailing = (hasColumns ? [node] : card.nodes).find(isAiling);
      const state = nodes[ailing ?? node].state ?? "";
      const button = element("button", { className: `node ${state}`, tabIndex: -1, style: `height:${size}px` }, label);
      button.title = ailing === undefined ? name : `${name} (${state})`;
      button.classList.toggle("ailing", ailing !== undefined);
      button.classList.toggle("hurt", (hasColumns ? [node] : card.nodes).some((each) => hurt.has(each)));
      button.dataset.node = node;
      box.append(button);
      buttons.set(node, button);
      anchors.set(node, { x, y: y + SIZE.head + SIZE.row * row - size / 2 });
    });
    return box;
  });

  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const lines = new Map();
  for (const [from, to, isValue] of edges) {
    if (!shown.has(from) || !shown.has(to) || cardOf(from) === cardOf(to)) continue;
    const [start, end] = hasColumns ? [from, to] : [headOf(from), headOf(to)];
    const key = `${start} ${end}`;
    if (!lines.has(key)) {
      const [a, b] = [anchors.get(start), anchors.get(end)];
      const [left, bend] = [a.x + SIZE.card, (b.x - a.x - SIZE.card) / 2];
      const path = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
      path.setAttribute("d", `M${left} ${a.y}C${left + bend} ${a.y} ${b.x - bend} ${b.y} ${b.x} ${b.y}`);
      path.classList.add("edge", "rows");
      lines.set(key, { path, ends: [] });
    }
    const { path, ends } = lines.get(key);
    ends.push([from, to]);
    if (isValue) path.classList.remove("rows");
    if (hurt.has(from) && hurt.has(to)) path.classList.add("hurt");
  }
  svg.append(...svg.querySelectorAll(".hurt"));
  canvas.replaceChildren(svg, ...boxes);
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  return { width, buttons, anchors, hasColumns, lines: [...lines.values()] };
}
