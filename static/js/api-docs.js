const docs = document.getElementById("docs");
const system = matchMedia("(prefers-color-scheme: dark)");

function followTheme() {
  const { theme } = docs.dataset;
  document.documentElement.classList.toggle("dark-mode", theme === "system" ? system.matches : theme === "dark");
}

followTheme();
system.addEventListener("change", followTheme);
SwaggerUIBundle({
  domNode: docs,
  url: docs.dataset.schema,
  validatorUrl: null, // its badge would send this server's address to swagger.io
  syntaxHighlight: false, // its colours lack contrast
  defaultModelsExpandDepth: -1,
});
