// What every page does: time zone, copying, printing, confirming, and refreshing in place.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
document.cookie = `zone=${zone}; path=/; max-age=31536000; samesite=lax`;

for (const link of document.querySelectorAll("nav [aria-current]")) {
  link.parentElement.scrollLeft = link.offsetLeft - link.parentElement.clientWidth / 2;
}

async function copy(button) {
  const code = button.parentElement.querySelector("code");
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // Browsers keep the clipboard from pages that are served over plain HTTP.
    button.textContent = "Press Ctrl+C";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("[data-print]")) print();
  if (!target.closest(".account")) document.querySelector(".account")?.removeAttribute("open");
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  document.getElementById("offline").hidden = Boolean(detail.successful);
});

// A refresh must not take a chart, a selection or an open table away from its reader.
document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.target.id !== "live") return;
  const switchedOff = document.getElementById("refreshing")?.checked === false;
  const pointing = matchMedia("(hover: hover)").matches && document.querySelector(".u-over:hover");
  if (switchedOff || pointing || document.hidden || !getSelection().isCollapsed) event.preventDefault();
});

let places = [];
document.addEventListener("htmx:beforeSwap", () => {
  const parts = document.querySelectorAll("#live :is(details, .scroll)[id]");
  places = [...parts].map(({ id, open, scrollLeft, scrollTop }) => ({ id, open, scrollLeft, scrollTop }));
});
document.addEventListener("htmx:afterSwap", () => {
  for (const place of places) Object.assign(document.getElementById(place.id) ?? {}, place);
});
