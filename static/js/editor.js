// The config editor: rows that can be added and removed, resets, and a review that follows every edit.

const form = document.getElementById("editor");
let rowsAdded = 0;

function edited() {
  for (const problem of form.querySelectorAll("[data-stale]")) problem.remove();
  form.dispatchEvent(new Event("edited"));
}

const controlOf = (element) => element.closest("[data-control]");
const inputOf = (control) => control.querySelector("select, input:not([type=hidden])");

function reset(control) {
  const { control: name } = control.dataset;
  // Radio buttons cannot be empty, so a hidden twin says which choice means "inherited".
  const twin = form.elements[`${name}-inherited`];
  if (twin) twin.value = control.querySelector(".source").dataset.inherited;
  form.elements[name].value = twin?.value ?? "";
  inputOf(control).focus();
}

function addRow(table, key = "") {
  const rows = table.querySelector(".rows");
  const prefix = `${table.dataset.table}-${Date.now()}${rowsAdded++}`;
  rows.insertAdjacentHTML("beforeend", table.querySelector("template").innerHTML.replaceAll(`${table.dataset.table}-NEW`, prefix));
  const inputs = rows.lastElementChild.querySelectorAll("input");
  inputs[0].value = key;
  inputs[key ? 1 : 0].focus();
}

function removeRow(row) {
  controlOf(row).querySelector("[data-add]").focus();
  row.remove();
}

// Choosing a preset changes what the empty fields inherit.
function showInherited() {
  for (const source of form.querySelectorAll(".source")) {
    const input = inputOf(controlOf(source));
    if (input.options) input.options[0].text = `${source.dataset.inherited} (inherited)`;
    else if (input.type === "text") input.placeholder = source.dataset.inherited;
    if (input.type !== "radio") input.ariaInvalid = source.dataset.error;
  }
}

const ACTIONS = {
  reset: (button) => reset(controlOf(button)),
  add: (button) => addRow(form.querySelector(`[data-table=${button.dataset.to}]`) ?? controlOf(button), button.dataset.add),
  remove: (button) => removeRow(button.closest(".table-row")),
  fill: (button) => (inputOf(controlOf(button)).value = button.dataset.fill),
};

form.addEventListener("click", ({ target }) => {
  for (const [name, act] of Object.entries(ACTIONS)) {
    const button = target.closest(`button[data-${name}]`);
    if (!button) continue;
    act(button);
    edited();
  }
});
form.addEventListener("input", ({ target }) => target.name !== "note" && edited());
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target.name !== "note") return;
  event.preventDefault();
  form.requestSubmit(document.getElementById("save"));
});
form.addEventListener("htmx:afterSwap", showInherited);

const focused = form.querySelector(`[data-control="${CSS.escape(form.dataset.focus ?? "")}"]`);
if (focused) {
  focused.classList.add("focused");
  focused.scrollIntoView({ block: "center" });
  inputOf(focused)?.focus({ preventScroll: true });
}

// On a narrow screen the review is below the form, and a floating button leads to it until it is in sight.
const review = document.getElementById("review-panel");
if (review) new IntersectionObserver(([{ isIntersecting }]) => review.classList.toggle("in-view", isIntersecting)).observe(review);
