// Fields that depend on other answers, and the table of stages.

function showWhatApplies() {
  for (const control of document.querySelectorAll("[data-when]")) {
    const { elements } = control.closest("form");
    const conditions = Object.entries(JSON.parse(control.dataset.when));
    control.closest(".field").hidden = !conditions.every(([name, values]) => values.includes(elements[name].value));
  }
}

function addRow(body) {
  const row = body.lastElementChild.cloneNode(true);
  for (const input of row.querySelectorAll("input")) input.value = "";
  return body.appendChild(row);
}

function pasteCells(event) {
  const text = event.clipboardData.getData("text").trimEnd();
  if (!event.target.closest(".stages") || !/[\t\n]/.test(text)) return;
  event.preventDefault();
  const first = event.target.closest("td").cellIndex;
  let row = event.target.closest("tr");
  for (const line of text.split(/\r?\n/)) {
    const inputs = [...row.querySelectorAll("input")].slice(first);
    line.split("\t").forEach((cell, at) => inputs[at] && (inputs[at].value = cell));
    row = row.nextElementSibling ?? addRow(row.parentElement);
  }
}

// The control is chosen from the options as they have been typed: the first cell of each line.
function offerOptions({ target }) {
  if (target.list?.id !== "options") return;
  const names = target.form.elements.arms.value.split("\n").map((line) => line.split("\t")[0].trim());
  target.list.replaceChildren(...names.filter(Boolean).slice(0, 200).map((name) => new Option(name)));
}

document.addEventListener("focusin", offerOptions);
document.addEventListener("change", showWhatApplies);
// A preview that no longer matches the choices beside it must be read again before it is confirmed.
document.addEventListener("input", ({ target }) => {
  for (const button of document.querySelectorAll("[data-stale-after]")) {
    if (button.dataset.staleAfter === target.form?.id) button.disabled = true;
  }
});
document.addEventListener("paste", pasteCells);
document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-add-row]")) return;
  addRow(target.closest(".stages").querySelector("tbody")).querySelector("input").focus();
});

// After Back, a browser fills the fields in again only once the page is shown.
addEventListener("pageshow", showWhatApplies);
showWhatApplies();
document.querySelector("[aria-invalid=true]")?.focus();
