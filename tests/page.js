// Uses a report's page as a reader would. Whatever goes wrong shows on the console.
const all = (selector) => [...document.querySelectorAll(selector)];
const named = (selector, text) => all(selector).find((node) => node.textContent === text);
const press = (key) =>
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));

function expect(holds, what) {
  if (!holds) throw new Error(`expected that ${what}`);
}

addEventListener("load", async () => {
  expect(all("img").length === 0, "a function's name stays text");

  const calls = named("th button", "calls");
  const column = () => [...calls.closest("table").tBodies[0].rows].map((row) => row.cells[1]);
  calls.click();
  expect(column()[0].textContent === "9" && column()[1].textContent === "4", "most calls lead");
  calls.click();
  expect(column().at(-1).textContent === "9", "a second click turns the order");

  const frame = all(".flame button").find((button) => button.textContent.includes("<img"));
  const share = () => frame.offsetWidth / frame.parentElement.offsetWidth;
  expect(share() < 0.5, "the frame starts narrow");
  frame.focus();
  frame.click();
  expect(share() > 0.99, "the zoomed frame spans the graph");
  press("ArrowDown");
  expect(document.activeElement.textContent === "sum_of_squares", "the arrow leads to a callee");
  press("Escape");
  expect(share() < 0.5, "Escape zooms out");

  named("td a", "sum_of_squares").click();
  await new Promise((done) => setTimeout(done, 100));
  const rows = all("dialog[open] .row").map((row) => row.textContent);
  expect(rows.some((row) => /^ *44 +88 .*mul /.test(row)), "the listing counts the multiplies");
  expect(rows.some((row) => row.includes("return (uint16_t)x * x;")), "it shows the source");
  expect(all("img").length === 0, "a caller's name stays text");

  console.log("all steps passed");
});
