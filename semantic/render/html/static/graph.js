// The neighbourhood of one node: a box for each table or metric near it, which can be panned and zoomed.

const [FIRST_BOXES, MOST_COLUMNS, LEAST_FIRST_ZOOM] = [20, 6, 0.85];

// All that a node depends on, or that depends on it. A column depends on its table's rows.
function reached(start, side) {
  const found = new Set(start.role ? [start, ...start.columns] : [start]);
  const whole = new Set(start.role ? [start.card] : []);
  for (const node of found) {
    const implied = side === "inputs" ? [node.card] : node.role ? node.columns : [];
    if (side === "readers" && node.role) whole.add(node);
    for (const next of [...node[side].map((edge) => edge.node), ...implied]) found.add(next);
  }
  return { found, whole };
}

// The nearest tables come first and, of those that are as near, the ones with a problem.
function neighbourhood(start, most) {
  const [above, below] = ["inputs", "readers"].map((side) => reached(start, side));
  const links = new Map();
  const isCarrier = [start, ...start.columns].some((node) => node.isHurt);
  for (const { found } of [above, below]) {
    for (const node of found) {
      for (const edge of node.readers.filter((each) => found.has(each.node) && each.node.card !== node.card)) {
        const key = `${node.card.key} ${edge.node.card.key}`;
        if (!links.has(key)) links.set(key, { from: node.card, to: edge.node.card, isValue: false, isHurt: false });
        links.get(key).isValue ||= edge.isValue;
        links.get(key).isHurt ||= node.isHurt && edge.node.isHurt && (found === above.found || isCarrier);
      }
    }
  }
  const all = new Set([...above.found, ...below.found].map((node) => node.card));
  const isIll = (card) => [card, ...card.columns].some((node) => node.state && node.state !== "healthy");
  const shown = new Set([start.card]);
  const widest = all.size <= most ? most : Math.ceil(most / 3);
  for (let rims = [[start.card], [start.card]]; rims.flat().length; ) {
    rims = [["to", "from"], ["from", "to"]].map(([near, far], side) => {
      const next = new Set([...links.values()].filter((link) => rims[side].includes(link[near]) && !shown.has(link[far])).map((link) => link[far]));
      const taken = [...next].sort((one, other) => isIll(other) - isIll(one) || other.isHurt - one.isHurt).slice(0, Math.min(widest, most - shown.size));
      for (const card of taken) shown.add(card);
      return taken;
    });
  }
  const isListed = (node) => node === start || (start.card !== node.card || !start.role ? above.found.has(node) || (below.found.has(node) && !below.whole.has(node.card)) : true);
  const boxes = new Map([...shown].map((card) => {
    const columns = card.columns.filter(isListed).sort((one, other) => (other === start) - (one === start) || !one.state - !other.state);
    const rows = columns.length > MOST_COLUMNS + 1 ? columns.slice(0, MOST_COLUMNS) : columns;
    const unseen = (near, far) => [...links.values()].filter((link) => link[near] === card && !shown.has(link[far])).length;
    const counts = [["and % more columns", columns.length - rows.length], ["← % more", unseen("to", "from")], ["% more →", unseen("from", "to")]];
    const notes = counts.filter(([, count]) => count).map(([text, count]) => text.replace("%", count));
    return [card, { card, rows, notes, height: 30 + 24 * (rows.length + notes.length) }];
  }));
  const between = [...links.values()].filter(({ from, to }) => shown.has(from) && shown.has(to));
  return { boxes: [...boxes.values()], links: between.map((link) => ({ ...link, from: boxes.get(link.from), to: boxes.get(link.to) })), total: all.size };
}

function panAndZoom(viewport, canvas) {
  const view = { x: 0, y: 0, zoom: 1 };
  const move = (x, y, zoom = view.zoom) => {
    Object.assign(view, { x, y, zoom });
    canvas.style.transform = `translate(${x}px, ${y}px) scale(${zoom})`;
  };
  function zoomBy(factor, x = viewport.clientWidth / 2, y = viewport.clientHeight / 2) {
    const zoom = Math.min(Math.max(view.zoom * factor, 0.15), 2.5);
    move(x - ((x - view.x) * zoom) / view.zoom, y - ((y - view.y) * zoom) / view.zoom, zoom);
  }
  const pointers = new Map();
  const within = ({ clientX, clientY }) => ({ x: clientX - viewport.getBoundingClientRect().left, y: clientY - viewport.getBoundingClientRect().top });
  const apart = (one, other) => Math.hypot(one.x - other.x, one.y - other.y);
  let travelled = 0;
  filled(viewport, {
    pointerdown: (event) => (pointers.set(event.pointerId, within(event)), (travelled = 0)),
    pointermove(event) {
      const [last, now] = [pointers.get(event.pointerId), within(event)];
      if (!last || !event.buttons) return;
      const other = [...pointers.values()].find((each) => each !== last);
      if (other) zoomBy(apart(now, other) / (apart(last, other) || 1), other.x, other.y);
      else move(view.x + now.x - last.x, view.y + now.y - last.y);
      pointers.set(event.pointerId, now);
      travelled += apart(now, last);
    },
    ...Object.fromEntries(["pointerup", "pointercancel", "pointerleave"].map((name) => [name, (event) => pointers.delete(event.pointerId)])),
    dragstart: (event) => event.preventDefault(),
    click: (event) => event.detail && travelled > 8 && event.preventDefault(),
    wheel(event) {
      // A plain turn of the wheel still scrolls the page.
      if (!event.ctrlKey && !event.metaKey && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
      event.preventDefault();
      if (event.ctrlKey || event.metaKey) zoomBy(event.deltaY < 0 ? 1.1 : 1 / 1.1, within(event).x, within(event).y);
      else move(view.x - event.deltaX, view.y);
    },
  }, []);
  // Centres a box, but leaves no more room beyond the drawing than it must.
  function centre(box, size, zoom = view.zoom) {
    const along = (room, whole, middle) => (whole * zoom <= room - 24 ? (room - whole * zoom) / 2 : Math.min(Math.max(room / 2 - middle * zoom, room - whole * zoom - 12), 12));
    move(along(viewport.clientWidth, size.width, box.x + BOX_WIDTH / 2), along(viewport.clientHeight, size.height, box.y + box.height / 2), zoom);
  }
  return { zoomBy, centre };
}

function drawGraph(holder, start, most = FIRST_BOXES) {
  const { boxes, links, total } = neighbourhood(start, most);
  const size = layOut(boxes, links);
  for (const link of links) link.path = svg("path", { class: `edge${link.isValue ? "" : " filters"}${link.isHurt ? " hurt" : ""}`, d: link.d });
  const light = (box) => links.forEach((link) => link.path.classList.toggle("lit", link.from === box || link.to === box));
  const row = (node) =>
    html("a", { href: address("lineage", node.key), title: node.key, class: node.state, "data-state": node.state, "aria-current": node === start ? "true" : null, tabindex: node === start ? 0 : -1 }, node.label);

  // Left and right follow the edges, and up and down go through a layer.
  function step(event, box) {
    const nearest = (others) => others.sort((one, other) => Math.abs(one.y - box.y) - Math.abs(other.y - box.y))[0]?.element.firstChild;
    const layer = boxes.filter((each) => each.layer === box.layer).sort((one, other) => one.y - other.y).flatMap((each) => [...each.element.querySelectorAll("a")]);
    const moves = {
      ArrowLeft: () => nearest(links.filter(({ to }) => to === box).map(({ from }) => from))?.focus(),
      ArrowRight: () => nearest(links.filter(({ from }) => from === box).map(({ to }) => to))?.focus(),
      ArrowUp: () => layer[layer.indexOf(event.target) - 1]?.focus(),
      ArrowDown: () => layer[layer.indexOf(event.target) + 1]?.focus(),
      "+": () => camera.zoomBy(1.25),
      "-": () => camera.zoomBy(0.8),
    };
    if (!moves[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    moves[event.key]();
  }
  for (const box of boxes) {
    box.element = html(
      "div",
      {
        class: "box",
        "data-role": box.card.role,
        style: `left:${box.x}px;top:${box.y}px;width:${BOX_WIDTH}px`,
        pointerenter: () => light(box),
        pointerleave: () => light(),
        focusin: ({ target }) => (light(box), target.matches(":focus-visible") && camera.centre(box, size)),
        keydown: (event) => step(event, box),
      },
      [box.card, ...box.rows].map(row),
      box.notes.map((note) => html("span", {}, note)),
    );
  }
  const canvas = html("div", { class: "canvas" }, svg("svg", size, links.map((link) => link.path)), boxes.map((box) => box.element));
  const viewport = html("div", { class: "viewport", role: "group", "aria-label": "The graph. The arrow keys follow its edges." }, canvas);
  const camera = panAndZoom(viewport, canvas);
  const fitting = () => Math.min((viewport.clientWidth - 24) / size.width, (viewport.clientHeight - 24) / size.height, 1);
  const stroke = (kind) => svg("path", { class: `edge ${kind}`, d: "M0 6H18" });
  holder.replaceChildren(
    html(
      "div",
      { class: "tools" },
      html("span", { class: "muted" }, total > boxes.length ? [`The nearest ${boxes.length} of ${total} tables and metrics. `, button("Show more", () => drawGraph(holder, start, most * 2))] : "Choose any name to follow it."),
      html("span", {}, button("−", () => camera.zoomBy(0.8), { "aria-label": "Zoom out" }), button("+", () => camera.zoomBy(1.25), { "aria-label": "Zoom in" }), button("Fit", () => camera.centre(boxes[0], size, fitting()))),
    ),
    viewport,
    legend([[stroke(""), "Gives the value"], [stroke("filters"), "Decides which rows count"], [stroke("hurt"), "Carries a problem"]]),
  );
  viewport.style.maxHeight = `${Math.max(size.height + 48, 220)}px`;
  camera.centre(boxes[0], size, Math.max(fitting(), LEAST_FIRST_ZOOM));
}
