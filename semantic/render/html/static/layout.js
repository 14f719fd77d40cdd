// Places boxes in layers from left to right. An edge that skips a layer gets a lane of its own there, so
// that it never passes behind a box.

const [BOX_WIDTH, LAYER_GAP, BOX_GAP, LANE] = [190, 44, 14, 4];

// Each box has a `height`, and gets `x` and `y`. Each link has `from` and `to`, and gets the path `d`.
function layOut(boxes, links) {
  for (const box of boxes) Object.assign(box, { layer: 0, before: [], after: [] });
  for (const _ of boxes) for (const { from, to } of links) to.layer = Math.max(to.layer, Math.min(from.layer + 1, boxes.length));
  // A source stands just before the first box that reads it.
  for (const box of [...boxes].sort((one, other) => other.layer - one.layer)) {
    const readers = links.filter(({ from }) => from === box).map(({ to }) => to.layer);
    if (readers.length) box.layer = Math.max(box.layer, Math.min(...readers) - 1);
  }
  const layers = Array.from({ length: Math.max(...boxes.map((box) => box.layer)) + 1 }, () => []);
  for (const box of boxes) layers[box.layer].push(box);
  for (const link of links) {
    link.stops = [link.from];
    for (let layer = link.from.layer + 1; layer < link.to.layer; layer++) {
      let lane = layers[layer].find((each) => each.source === link.from);
      if (!lane) layers[layer].push((lane = { source: link.from, layer, height: LANE, before: [], after: [] }));
      link.stops.push(lane);
    }
    link.stops.push(link.to);
    link.stops.slice(1).forEach((stop, n) => (stop.before.push(link.stops[n]), link.stops[n].after.push(stop)));
  }

  const port = (item) => item.y + Math.min(item.height, 30) / 2;
  function stack(layer, side) {
    const wanted = (item) => (item[side].length ? item[side].reduce((sum, each) => sum + port(each), 0) / item[side].length : port(item));
    for (const item of layer) item.wanted = wanted(item) - Math.min(item.height, 30) / 2;
    layer.sort((one, other) => one.wanted - other.wanted);
    let end = -Infinity;
    for (const item of layer) [item.y, end] = [Math.max(item.wanted, end), Math.max(item.wanted, end) + item.height + BOX_GAP];
    const drift = layer.reduce((sum, item) => sum + item.y - item.wanted, 0) / layer.length;
    for (const item of layer) item.y -= drift;
  }
  for (const layer of layers) layer.forEach((item, n) => Object.assign(item, { x: item.layer * (BOX_WIDTH + LAYER_GAP), y: (n - layer.length / 2) * 60 }));
  for (let sweep = 0; sweep < 4; sweep++) {
    for (const layer of [...layers].reverse()) stack(layer, "after");
    for (const layer of layers) stack(layer, "before");
  }

  const items = layers.flat();
  const top = Math.min(...items.map((item) => item.y));
  for (const item of items) item.y -= top;
  for (const link of links) {
    const steps = link.stops.slice(1).map((stop, n) => {
      const middle = stop.x - LAYER_GAP / 2;
      return `C${middle} ${port(link.stops[n])} ${middle} ${port(stop)} ${stop.x} ${port(stop)}${stop === link.to ? "" : `h${BOX_WIDTH}`}`;
    });
    link.d = `M${link.from.x + BOX_WIDTH} ${port(link.from)}${steps.join("")}`;
  }
  return { width: layers.length * (BOX_WIDTH + LAYER_GAP) - LAYER_GAP, height: Math.max(...items.map((item) => item.y + item.height)) };
}
