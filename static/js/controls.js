// Behaviour that markup asks for with data attributes, since the CSP allows no inline scripts.

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

function toast(text) {
  const notice = Object.assign(document.createElement("div"), { className: "notice danger", textContent: text });
  document.getElementById("toasts")?.replaceChildren(notice);
  setTimeout(() => notice.remove(), 8000);
}

function confirmed(question, answer) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.querySelector("[value=yes]").textContent = answer;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(except);
}

on("click", "[data-open]", (button) => document.getElementById(button.dataset.open).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());

// Keys step through a closed list's options one change at a time, so they get a button instead of a new page for each.
let isStepping = false;
on("keydown", "[data-autosubmit] select", (_, { key }) => (isStepping = !["Enter", " ", "Tab"].includes(key)));
on("pointerdown", "[data-autosubmit]", () => (isStepping = false));
on("change", "form[data-autosubmit]", (form, { target }) => {
  const apply = form.querySelector("[data-apply]");
  if (isStepping && apply) apply.hidden = false;
  else if (target.matches("select, [type=checkbox]")) form.requestSubmit();
});

on("click", "[data-copy]", async (button) => {
  const source = button.parentElement.querySelector("pre");
  getSelection().selectAllChildren(source);
  // The clipboard API is missing over plain HTTP, which is how many servers are first reached.
  await (navigator.clipboard?.writeText(source.textContent) ?? document.execCommand("copy"));
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

let approved = null;
on("submit", "form", async (form, event) => {
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (!question || approved === form) return;
  event.preventDefault();
  if (!(await confirmed(question, event.submitter?.textContent.trim() || "Confirm"))) return;
  approved = form;
  form.requestSubmit(event.submitter);
  approved = null;
});

// Filters live in the URL, so keep the unused ones out of it.
document.addEventListener("formdata", ({ target, formData }) => {
  if (!target.matches("[data-autosubmit]")) return;
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
}, true);

document.addEventListener("click", ({ target }) => closeMenus(target));
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    event.target.closest(".menu")?.querySelector("summary").focus();
    closeMenus(null);
  } else if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    document.getElementById("search")?.focus();
  }
});

document.addEventListener("htmx:responseError", ({ detail }) => toast(`The server answered ${detail.xhr.status}. Reload the page and try again.`));
document.addEventListener("htmx:sendError", () => toast("The server cannot be reached."));
