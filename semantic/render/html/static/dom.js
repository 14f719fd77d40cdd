// What the other scripts share. They are joined into one module.

const ROOT = document.querySelector("nav").dataset.root;
const IS_FILE = ROOT.startsWith("#");
const address = (kind, name) => `${ROOT}${kind}/${encodeURIComponent(name)}`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value != null) made.setAttribute(name, value);
  }
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const button = (text, click, more = {}) => html("button", { type: "button", click, ...more }, text);
const legend = (entries) =>
  html("p", { class: "legend" }, entries.map(([shape, text]) => html("span", {}, svg("svg", { width: 18, height: 12 }, shape), text)));

// Shows the first few items of a list, and a button for the rest. Returns a function that filters it.
function shorten(list, first = Number(list.dataset.first)) {
  const more = button("", () => show(last, Infinity), { class: "show-more" });
  let last = () => true;
  function show(matches, most = first) {
    last = matches;
    const matching = [...list.children].filter(matches);
    const shown = new Set(matching.slice(0, most));
    for (const item of list.children) item.hidden = !shown.has(item);
    more.hidden = shown.size === matching.length;
    more.textContent = `Show all ${matching.length.toLocaleString("en")}`;
  }
  list.after(more);
  show(last);
  return show;
}
