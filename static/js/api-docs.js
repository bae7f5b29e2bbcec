const docs = document.getElementById("docs");
const system = matchMedia("(prefers-color-scheme: dark)");

function followTheme() {
  const { theme } = docs.dataset;
  document.documentElement.classList.toggle("dark-mode", theme === "system" ? system.matches : theme === "dark");
}

followTheme();
system.addEventListener("change", followTheme);
// Left on, the validator badge would send this server's address to swagger.io.
SwaggerUIBundle({ domNode: docs, url: docs.dataset.schema, validatorUrl: null, deepLinking: true, defaultModelsExpandDepth: -1 });
