import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target", "editors/vscode/dist", "**/.heff"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  { files: ["editors/**", "tests/**", "benchmarks/**"], languageOptions: { globals: globals.node } },
];
