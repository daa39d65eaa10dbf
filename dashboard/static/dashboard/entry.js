// Entering outcomes from the keyboard. The focus moves on at once, without waiting for the server.

const entries = [...document.querySelectorAll(".entry")];
const isOpen = (entry) => !entry.dataset.sent;

function focusOn(entry) {
  (entry?.querySelector("input[type=number]") ?? entry)?.focus();
}

function neighbour(entry, step) {
  const at = entries.indexOf(entry);
  return step > 0 ? entries.slice(at + 1).find(isOpen) : entries.slice(0, at).findLast(isOpen);
}

document.addEventListener("keydown", (event) => {
  const entry = event.target.closest(".entry");
  if (!entry || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const key = event.key.toLowerCase();
  const button = [...entry.querySelectorAll("[data-keys]")].find((each) => [...each.dataset.keys].includes(key));
  if (step || button) event.preventDefault();
  if (step) focusOn(neighbour(entry, step));
  // A key that is held down would otherwise answer for the whole list.
  else if (button && isOpen(entry) && !event.repeat) button.click();
});

document.addEventListener("htmx:beforeSend", ({ detail }) => {
  const entry = detail.elt.closest(".entry");
  entry.dataset.sent = "yes";
  focusOn(neighbour(entry, 1) ?? document.getElementById("more") ?? entry);
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const entry = detail.elt.closest(".entry");
  if (!detail.successful) {
    const note = Object.assign(document.createElement("span"), { className: "refusal" });
    note.textContent = "This may not have been saved. Enter it again.";
    entry.querySelector("output").replaceChildren(note);
  }
  if (entry.querySelector(".refusal")) delete entry.dataset.sent;
});

if (matchMedia("(hover: hover)").matches) focusOn(entries[0]);
