import js from "@eslint/js";
import globals from "globals";

// The paths start at the repository's root. Tests also hold code that runs in the page.
export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  // Safari 16 and Firefox 115 know no later syntax.
  { files: ["server/src/page/**"], languageOptions: { ecmaVersion: 2022 } },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
];
