// Shows only the fields that the chosen metric uses, and names the threshold's unit.

const { fields, units } = JSON.parse(document.getElementById("metrics").textContent);
const { elements } = document.getElementById("rule");

function follow() {
  const metric = elements.metric.value;
  for (const [name, metrics] of Object.entries(fields)) {
    elements[name].closest(".field").hidden = elements[name].disabled = !metrics.includes(metric);
  }
  elements.threshold.labels[0].textContent = `Threshold (${units[metric]})`;
}

elements.metric.addEventListener("input", follow);
follow();
