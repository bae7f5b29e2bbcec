// The reader's theme and time zone. Both go in cookies, so that the server renders with them.

const root = document.documentElement;

function remember(name, value) {
  document.cookie = `${name}=${value}; path=/; max-age=31536000; samesite=lax`;
}

function showTheme() {
  for (const button of document.querySelectorAll("[data-theme-choice]")) {
    button.setAttribute("aria-pressed", button.dataset.themeChoice === root.dataset.theme);
  }
  document.dispatchEvent(new Event("themechange"));
}

document.addEventListener("click", ({ target }) => {
  const theme = target.closest("[data-theme-choice]")?.dataset.themeChoice;
  if (!theme) return;
  remember("theme", (root.dataset.theme = theme));
  showTheme();
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", showTheme);
showTheme();

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zone !== root.dataset.zone) {
  remember("zone", zone);
  const rendered = root.dataset.zone || "UTC";
  const kept = document.cookie.includes(`zone=${zone}`);
  if (kept && zone !== rendered && document.querySelector("time, .chart")) location.reload();
}
