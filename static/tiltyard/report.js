// Keeps a report page current, and applies its switches as they change.

const POLL_MS = 2000;

async function refresh() {
  const shown = document.querySelector("[data-live]");
  const response = await fetch(location.href);
  if (!response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("[data-live]");
  if (fresh && fresh.dataset.live !== shown.dataset.live) shown.replaceWith(fresh);
}

async function poll() {
  if (document.querySelector("[data-live]").dataset.live === "final") return;
  // A failed request needs no handling: the next one is two seconds away.
  if (!document.hidden) await refresh().catch(() => {});
  setTimeout(poll, POLL_MS);
}

if (document.querySelector("[data-live]")) setTimeout(poll, POLL_MS);

document.addEventListener("change", ({ target }) => {
  const form = target.closest("[data-submit-on-change]");
  // Another dataset has other judges and voters, so the rest of the choices start afresh.
  if (form && target.name === "dataset") location.search = new URLSearchParams({ dataset: target.value });
  // A date reports a change with every digit typed, so it waits for the button.
  else if (target.type !== "date") form?.requestSubmit();
});

document.addEventListener("formdata", ({ target, formData }) => {
  if (target.method === "get") for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});
