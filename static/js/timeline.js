// Keeps the newest step of a running session in view, for a reader who is already at the end.

let wasAtEnd = false;

function endIsInView() {
  const { top } = document.getElementById("timeline-end").getBoundingClientRect();
  return top > 0 && top < innerHeight + 40;
}

addEventListener("scroll", () => (wasAtEnd = endIsInView()), { passive: true });
document.addEventListener("refreshed", ({ target }) => {
  if (wasAtEnd && target.matches("[data-following]") && !endIsInView()) {
    document.getElementById("timeline-end").scrollIntoView({ block: "end" });
  }
});
