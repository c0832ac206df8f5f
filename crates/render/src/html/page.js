function sortBy(heading) {
  const table = heading.closest("table");
  const textual = heading.classList.contains("t");
  const order = heading.getAttribute("aria-sort");
  const descending = order ? order === "ascending" : !textual;
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const key = (row) => {
    const text = row.cells[heading.cellIndex].textContent;
    // "<0.1%" lies between 0.0% and 0.1%.
    return textual ? text : parseFloat(text.replace("<0.1", "0.01").replaceAll(",", "")) || 0;
  };
  const compare = textual ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  const body = table.tBodies[0];
  const rows = Array.from(body.rows, (row) => [key(row), row]);
  rows.sort(([a], [b]) => (descending ? compare(b, a) : compare(a, b)));
  body.replaceChildren();
  for (const [, row] of rows) body.append(row);
}

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}

for (const button of document.querySelectorAll(".unfold")) {
  const showAll = button.textContent;
  button.addEventListener("click", () => {
    const folded = button.previousElementSibling.firstElementChild.classList.toggle("folded");
    button.textContent = folded ? showAll : "Show fewer";
  });
}

function animate(flame) {
  const caption = flame.nextElementSibling;
  const help = caption.textContent;
  // Callers come before their callees, so a frame's caller is the last one seen on the row above.
  const frames = new Map();
  const chain = [];
  for (const button of flame.children) {
    const [x, w, row] = ["--x", "--w", "--row"].map((name) => +button.style.getPropertyValue(name));
    chain[row] = { button, x, w, row, caller: chain[row - 1] };
    frames.set(button, chain[row]);
    button.tabIndex = button === flame.firstElementChild ? 0 : -1;
  }
  const under = (frame, top) => Boolean(frame) && (frame === top || under(frame.caller, top));
  let zoomed;

  function describe(frame) {
    if (!frame) return caption.replaceChildren(help);
    const { textContent, title, dataset } = frame.button;
    const name = Object.assign(document.createElement("code"), { textContent });
    caption.replaceChildren(name, ` · ${title}`);
    if (dataset.link) {
      const link = { href: `#${dataset.link}`, textContent: "Show its code" };
      caption.append(" · ", Object.assign(document.createElement("a"), link));
    }
  }

  function zoom(to) {
    zoomed = to;
    flame.style.setProperty("--from", to?.x ?? 0);
    flame.style.setProperty("--span", to?.w || 1);
    for (const frame of frames.values()) {
      const caller = Boolean(to) && under(to.caller, frame);
      frame.button.classList.toggle("caller", caller);
      frame.button.hidden = Boolean(to) && !caller && !under(frame, to);
    }
    describe(to);
  }

  function neighbour(frame, key) {
    const shown = [...frames.values()].filter((other) => !other.button.hidden);
    const row = shown.filter((other) => other.row === frame.row);
    return {
      ArrowUp: frame.caller,
      ArrowDown: shown.find((other) => other.caller === frame),
      ArrowLeft: row[row.indexOf(frame) - 1],
      ArrowRight: row[row.indexOf(frame) + 1],
    }[key];
  }

  flame.addEventListener("click", ({ target }) => {
    const frame = frames.get(target);
    zoom(frame === zoomed ? undefined : frame);
  });
  flame.addEventListener("mouseover", ({ target }) => describe(frames.get(target) ?? zoomed));
  flame.addEventListener("mouseleave", () => describe(zoomed));
  flame.addEventListener("focusin", ({ target }) => {
    flame.querySelector("[tabindex='0']").tabIndex = -1;
    target.tabIndex = 0;
    describe(frames.get(target));
  });
  flame.addEventListener("keydown", (event) => {
    if (event.key === "Escape") zoom(undefined);
    if (!event.key.startsWith("Arrow") || event.altKey) return;
    event.preventDefault();
    neighbour(frames.get(event.target), event.key)?.button.focus();
  });
}

document.querySelectorAll(".flame").forEach(animate);
