// A metric's chart, from the `Trend`s of trends.py. Times are local to the project, and are handled as UTC.

const DAY = 86_400_000;
const RANGES = { "30 days": 30, "90 days": 90, "1 year": 365, All: Infinity };
const HEIGHT = 290;
const timeOf = (iso) => Date.parse(`${iso.slice(0, 19)}${iso.length > 10 ? "" : "T00:00:00"}Z`);
const dated = (time, parts) => new Date(time).toLocaleString("en-GB", { timeZone: "UTC", ...parts });

function periodName(time, grain) {
  const day = dated(time, { day: "numeric", month: "long", year: "numeric" });
  const year = dated(time, { year: "numeric" });
  const names = {
    day: `${dated(time, { weekday: "long" })} ${day}`,
    week: `Week of ${day}`,
    month: dated(time, { month: "long", year: "numeric" }),
    quarter: `Q${Math.floor(new Date(time).getUTCMonth() / 3) + 1} ${year}`,
    year,
  };
  return names[grain] ?? `${grain === "check" ? "Check of " : ""}${day}, ${dated(time, { timeStyle: "short" })}`;
}

function shortName(time, grain, span) {
  if (grain === "year") return dated(time, { year: "numeric" });
  if (grain === "quarter") return periodName(time, grain);
  if (grain === "month" || span > 300 * DAY) return dated(time, { month: "short", year: "numeric" });
  const day = dated(time, { day: "numeric", month: "short" });
  if (grain === "week") return `Week of ${day}`;
  return grain !== "day" && span < 4 * DAY ? `${day}, ${dated(time, { timeStyle: "short" })}` : day;
}

function figureOf(value, trend, style = {}) {
  if (value == null) return "no value";
  const digits = Math.abs(value) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: trend.is_rate ? 3 : 4 };
  return value.toLocaleString("en", { style: trend.is_rate ? "percent" : "decimal", ...digits, ...style });
}

function pointsOf(trend) {
  const revised = new Map(Object.entries(trend.first_reported).map(([at, was]) => [timeOf(at), was]));
  const spans = trend.broken.map((span) => span.map(timeOf));
  return trend.values.map((value, place) => {
    const time = trend.grain === "day" ? timeOf(trend.periods[0]) + place * DAY : timeOf(trend.periods[place]);
    const isPartial = trend.is_first_partial && place === 0;
    const before = trend.values[place - 1];
    const limits = trend.bands.map((band) => {
      if (band.periods) return band.periods[new Date(time).toISOString().slice(0, 10)];
      if (!band.percent) return isPartial ? undefined : [band.low ?? -Infinity, band.high ?? Infinity];
      const leeway = (Math.abs(before) * band.percent) / 100;
      return before == null ? undefined : [before - leeway, before + leeway];
    });
    const isBroken = !isPartial && spans.some(([from, to]) => from <= time && time < to);
    const groups = trend.groups.filter(([at]) => timeOf(at) === time);
    return { time, value, limits, isBroken, isPartial, groups, was: revised.get(time) };
  });
}

// Round steps that cover the values, and 0 too where it is near.
function valueTicks(values) {
  let [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
  if (low >= 0 && low < high / 2) low = 0;
  if (high - low <= Math.abs(high) * 1e-9) [low, high] = [low - (Math.abs(low) || 1) / 10, high + (Math.abs(high) || 1) / 10];
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power * 5 >= high - low);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, n) => (first + n) * step);
}

function timeTicks(points, grain, most) {
  const span = points.at(-1).time - points[0].time;
  const firsts = points.filter(({ time }) => new Date(time).getUTCDate() === 1);
  const candidates = grain === "day" && span > 120 * DAY ? firsts : points;
  let every = Math.ceil(candidates.length / most);
  if (candidates === points && grain === "day" && every > 3) every = 7 * Math.ceil(every / 7);
  return candidates.filter((_, place) => (candidates.length - 1 - place) % every === 0);
}

function readout(point, trend) {
  const notes = [
    point.isPartial && "only part of this month has data",
    point.isBroken && "broken",
    point.was !== undefined && `first reported as ${figureOf(point.was, trend)}`,
    ...point.groups.map(([, value, name]) => `${name}: ${figureOf(value, trend)}`),
  ];
  return [`${periodName(point.time, trend.grain)}: `, html("b", {}, figureOf(point.value, trend)), ...notes.filter(Boolean).map((note) => `, ${note}`)];
}

function plot(points, trend, width, output, label) {
  const drawn = points.flatMap((each) => [each.value, each.was, ...each.groups.map((group) => group[1])]).filter(Number.isFinite);
  // A far limit would flatten the line, so it is left off the scale.
  const reach = 4 * Math.max(...drawn.map(Math.abs), 0);
  const ticks = valueTicks([...drawn, ...points.flatMap((each) => each.limits.flat()).filter((limit) => Number.isFinite(limit) && (!reach || Math.abs(limit) <= reach))]);
  const tickTexts = ticks.map((tick) => figureOf(tick, trend, { notation: ticks.at(-1) >= 1e5 ? "compact" : "standard", maximumFractionDigits: undefined, maximumSignificantDigits: 10 }));
  const [left, right, top, bottom] = [14 + 7 * Math.max(...tickTexts.map((text) => text.length)), width - 4, 20, HEIGHT - 24];
  const slot = (right - left) / points.length;
  const x = (point) => left + slot * (points.indexOf(point) + 0.5);
  const y = (value) => bottom - (bottom - top) * Math.min(Math.max((value - ticks[0]) / (ticks.at(-1) - ticks[0]), 0), 1);
  const column = (point, from, to) => `M${x(point) - slot / 2} ${from}h${slot}V${to}h${-slot}z`;
  const line = (key) => points.map((each, n) => (each[key] == null ? "" : `${points[n - 1]?.[key] == null ? "M" : "L"}${x(each)} ${y(each[key])}`)).join("");
  const isAlone = (key, n) => points[n][key] != null && (slot > 24 || (points[n - 1]?.[key] == null && points[n + 1]?.[key] == null));
  const dot = (point, value, kind) => svg("circle", { class: kind, cx: x(point), cy: y(value), r: slot > 6 || kind === "point outside group" ? 3.5 : 2 });
  const span = points.at(-1).time - points[0].time;
  const anchor = (at) => (at > right - 45 ? "end" : at < left + 20 ? "start" : "middle");
  const began = points.findLast((each, n) => each.isBroken && n > 0 && !points[n - 1].isBroken);
  const cursor = svg("path", { class: "cursor" });

  let place = points.length - 1;
  function read(wanted) {
    place = Math.min(Math.max(wanted, 0), points.length - 1);
    cursor.setAttribute("d", `M${x(points[place])} ${top}V${bottom}`);
    output.replaceChildren(...readout(points[place], trend));
  }
  const point = ({ clientX, currentTarget }) => read(Math.floor((clientX - currentTarget.getBoundingClientRect().left - left) / slot));
  function key(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    read(place + step);
  }
  read(place);
  return svg(
    "svg",
    { class: "plot", width, height: HEIGHT, tabindex: 0, role: "img", "aria-label": `${label}. The arrow keys read its values.`, pointermove: point, pointerdown: point, keydown: key },
    svg("path", { class: "fault", d: points.map((each) => (each.isBroken ? column(each, top, bottom) : "")).join("") }),
    trend.bands.map((band, n) =>
      svg("path", { class: band.periods || band.percent ? "band moving" : "band", d: points.map((each) => (each.limits[n] ? column(each, ...each.limits[n].map(y)) : "")).join("") }),
    ),
    svg("path", { class: "grid", d: ticks.map((tick) => `M${left} ${y(tick)}H${right}`).join("") }),
    ticks.map((tick, n) => svg("text", { class: "y", x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, tickTexts[n])),
    timeTicks(points, trend.grain, Math.floor((right - left) / (["day", "month"].includes(trend.grain) ? 72 : 125))).map((each) =>
      svg("text", { class: "x", x: x(each), y: HEIGHT - 6, "text-anchor": anchor(x(each)) }, shortName(each.time, trend.grain, span)),
    ),
    began && svg("text", { class: "mark", x: x(began) + (x(began) > right - 150 ? slot : -slot) / 2, y: 13, "text-anchor": x(began) > right - 150 ? "end" : "start" }, `Broke: ${shortName(began.time, trend.grain, 5 * DAY)}`),
    svg("path", { class: "revised", d: line("was") }),
    svg("path", { class: "line", d: line("value") }),
    cursor,
    points.flatMap((each, n) => [
      isAlone("was", n) && dot(each, each.was, "revised"),
      (isAlone("value", n) || (each.value != null && (each.isBroken || each.isPartial))) &&
        dot(each, each.value, each.isPartial ? "point partial" : each.isBroken && !each.groups.length ? "point outside" : "point"),
      ...each.groups.map(([, value]) => dot(each, value ?? 0, "point outside group")),
    ]),
  );
}

function keyOf(points, trend) {
  const area = (kind) => svg("rect", { class: kind, width: 18, height: 12 });
  const ring = (kind) => svg("circle", { class: kind, cx: 9, cy: 6, r: 3.5 });
  return legend([
    ...trend.bands.map((band) => [area(band.periods || band.percent ? "band moving" : "band"), band.label]),
    points.some((each) => each.isBroken) && [area("fault"), "Broken"],
    points.some((each) => each.groups.length) && [ring("point outside"), "A group outside its range"],
    points.some((each) => each.was !== undefined) && [svg("path", { class: "revised", d: "M0 6H18" }), "As first reported"],
    points[0].isPartial && [ring("point partial"), "Part of a month"],
  ].filter(Boolean));
}

function drawChart(figure) {
  const trends = JSON.parse(figure.dataset.trends);
  let [trend, range, width] = [trends[0], "90 days", 0];
  function draw(focused) {
    const every = pointsOf(trend);
    const hasRanges = every.length > 31;
    const points = hasRanges ? every.filter((each) => each.time > every.at(-1).time - RANGES[range] * DAY) : every;
    const choice = (text, isChosen, choose) => button(text, () => (choose(), draw(text)), { "aria-pressed": isChosen });
    const output = html("output", { "aria-live": "polite" });
    figure.replaceChildren(
      html(
        "div",
        { class: "tools" },
        html("span", {}, trends.map((each) => choice(each.title, each === trend, () => ([trend, range] = [each, each.grain === "day" ? "90 days" : "All"])))),
        html("span", {}, hasRanges ? Object.keys(RANGES).map((text) => choice(text, text === range, () => (range = text))) : []),
      ),
      output,
      plot(points, trend, width, output, `${figure.dataset.label}, ${trend.title.toLowerCase()}`),
      keyOf(points, trend),
    );
    [...figure.querySelectorAll("button")].find((each) => each.textContent === focused)?.focus();
  }
  if (trend.grain !== "day") range = "All";
  new ResizeObserver(([{ contentRect }]) => {
    if (!contentRect.width || Math.floor(contentRect.width) === width) return;
    width = Math.floor(contentRect.width);
    requestAnimationFrame(() => draw());
  }).observe(figure);
}
