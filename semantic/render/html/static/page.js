// The theme, the lists and, in the file, which page is shown.

const root = document.documentElement;
root.classList.add("has-script");

function storedTheme(chosen) {
  try {
    if (chosen) localStorage.setItem("semantic-theme", chosen);
    return localStorage.getItem("semantic-theme");
  } catch {
    return chosen; // A mail client's preview has no storage.
  }
}

if (storedTheme()) root.dataset.theme = storedTheme();
document.getElementById("theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = storedTheme((root.dataset.theme ?? system) === "dark" ? "light" : "dark");
});

const pages = new Map([...document.querySelectorAll(".page")].map((page) => [page.id.slice(1), page]));
const prepared = new Set();

function prepare(page) {
  prepared.add(page);
  for (const list of page.querySelectorAll("[data-first]")) {
    const show = shorten(list);
    const filter = list.matches(".rows") && page.querySelector("[data-filter]");
    if (filter) filter.addEventListener("input", () => show((row) => filter.value.toLowerCase().split(/\s+/).every((word) => row.dataset.words.includes(word))));
  }
  // The file may be opened long after it was written.
  for (const note of page.querySelectorAll("[data-ago]")) {
    const days = Math.floor((Date.now() - Date.parse(note.dataset.ago)) / DAY);
    if (days > 1) filled(note, { class: "old" }, [`, ${counted(days, "day")} ago`]);
  }
  page.querySelectorAll(".chart").forEach(drawChart);
}

// An alert's link names its page in the query. `#metric-NAME` is how the first release linked to a metric.
function wantedPage() {
  if (!IS_FILE) return [...pages.keys()][0];
  if (!location.hash) return new URLSearchParams(location.search).get("page") ?? "";
  return decodeURIComponent(location.hash.replace(/^#metric-/, "#/metrics/").replace(/^#\/?/, ""));
}

function showPage(event) {
  const wanted = wantedPage();
  const [kind, ...rest] = wanted.split("/");
  const shown = pages.get(wanted) ?? pages.get({ lineage: "lineage", incidents: "incidents/" }[kind] ?? "");
  for (const page of pages.values()) page.hidden = page !== shown;
  if (!prepared.has(shown)) prepare(shown);
  if (kind === "lineage") showLineage(rest.join("/"));
  for (const link of document.querySelectorAll("nav [data-kind]")) link.ariaCurrent = link.dataset.kind === kind ? "page" : null;
  const heading = shown.querySelector("h1");
  document.title = `${heading.textContent.trim()} · ${document.querySelector(".brand").textContent}`;
  if (IS_FILE) requestAnimationFrame(() => scrollTo(0, 0));
  if (event) Object.assign(heading, { tabIndex: -1 }).focus({ preventScroll: true });
}

addEventListener("hashchange", showPage);
showPage();
