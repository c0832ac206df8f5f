// Shows the function that the address names: #f3, or #f3-1a4 for its instruction at 0x1a4.
const ROW_HEIGHT = 20;
// A function may fill the flash, so its rows are built in pages as they come into view.
const PAGE_ROWS = 200;

const [dialog, name, about, list] = ["code", "code-name", "code-about", "code-rows"].map((id) =>
  document.getElementById(id),
);
const grouped = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
let data;
let observer;
let goToHottest;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const link = (index, text) => Object.assign(element("a", "", text), { href: `#f${index}` });

function figures(digits, count, cycles, share) {
  return `${count.padStart(digits)}  ${cycles.padStart(digits)}  ${share.padStart(6)}`;
}

function buildRow([gutter, text, note, address, count, cycles, callee], { digits, whole, most }) {
  [gutter, text, note] = [gutter, text, note].map((index) => data.strings[index]);
  const heat = element("span", "heat h0");
  const row = (left, ...right) =>
    element("div", "row", left, heat, element("span", "gutter tinted h1", gutter), ...right);
  if (address === undefined) {
    const blank = figures(digits, "", "", "");
    if (note === undefined) return row(blank, element("span", "dim", `        … ${text}`));
    return row(blank, element("span", "dim", ` ${note}  `), element("span", "tinted h3", text));
  }
  heat.style.setProperty("--heat", `${(100 * cycles) / most}%`);
  const share = `${((100 * cycles) / (whole || 1)).toFixed(1)}%`;
  return row(
    figures(digits, grouped(count), grouped(cycles), share),
    element("span", "dim", ` ${address.toString(16).padStart(5)}  `),
    callee === undefined ? text : link(callee, text),
    element("span", "dim", " ".repeat(Math.max(2, 22 - text.length)), note),
  );
}

function showRows(rows, whole, address) {
  const cyclesAt = (index) => rows[index]?.[5] ?? 0;
  const hottest = rows.reduce((best, _, at) => (cyclesAt(at) > cyclesAt(best) ? at : best), 0);
  const most = cyclesAt(hottest);
  const scale = { digits: Math.max(6, grouped(most).length), whole, most };

  const pages = [];
  for (let first = 0; first < rows.length; first += PAGE_ROWS) {
    const page = element("div", "");
    page.style.height = `${Math.min(PAGE_ROWS, rows.length - first) * ROW_HEIGHT}px`;
    pages.push(page);
  }
  const fill = (page) => {
    const first = pages.indexOf(page) * PAGE_ROWS;
    if (page.firstChild) return;
    page.append(...rows.slice(first, first + PAGE_ROWS).map((row) => buildRow(row, scale)));
  };
  const goTo = (index) => {
    const page = pages[Math.floor(index / PAGE_ROWS)];
    if (!page) return;
    fill(page);
    list.querySelector(".chosen")?.classList.remove("chosen");
    page.children[index % PAGE_ROWS].classList.add("chosen");
    list.scrollTop = index * ROW_HEIGHT - list.clientHeight / 3;
  };

  const titles = element("div", "row titles", figures(scale.digits, "count", "cycles", "%"));
  list.replaceChildren(titles, ...pages);
  list.scrollTop = 0;
  observer?.disconnect();
  observer = new IntersectionObserver(
    (entries) => entries.forEach((entry) => entry.isIntersecting && fill(entry.target)),
    { root: list, rootMargin: "1000px" },
  );
  pages.forEach((page) => observer.observe(page));
  pages.slice(0, 1).forEach(fill);
  goToHottest = () => goTo(hottest);
  if (address) goTo(rows.findIndex((row) => row[3] === parseInt(address, 16)));
}

async function load() {
  const { type, textContent } = document.getElementById("listings");
  if (type === "application/json") return JSON.parse(textContent);
  const binary = atob(textContent);
  const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

async function follow() {
  if (location.hash.startsWith("#f")) data ??= await load();
  const [, index, address] = location.hash.match(/^#f(\d+)(?:-([\da-f]+))?$/) ?? [];
  if (!data?.functions[index]) return dialog.close();

  const [title, calls, self, total, callers, rows] = data.functions[index];
  name.textContent = title;
  about.replaceChildren(
    `${counted(calls, "call")} · ${counted(self, "cycle")} of its own · ${grouped(total)} in all`,
    ...callers.flatMap((caller, place) => [
      place ? ", " : " · called by ",
      link(caller, data.functions[caller][0]),
    ]),
  );
  if (!dialog.open) dialog.showModal();
  showRows(rows, self, address);
  list.focus();
}

addEventListener("hashchange", follow);
document.getElementById("code-hottest").addEventListener("click", () => goToHottest());
document.getElementById("code-close").addEventListener("click", () => dialog.close());
dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
dialog.addEventListener("close", () => {
  if (location.hash.startsWith("#f")) history.replaceState(null, "", location.href.split("#")[0]);
});
follow();
