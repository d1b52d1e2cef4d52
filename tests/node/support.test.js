// The page uses nothing that its oldest browsers lack, according to MDN's compatibility data.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";

const { api, css, javascript } = createRequire(import.meta.url)("@mdn/browser-compat-data");

const OLDEST = { safari: 16, safari_ios: 16, firefox: 115, firefox_android: 115 };
const PAGE = new URL("../../server/src/page/", import.meta.url);

/** A feature that one of these browsers has never had, such as a hover on a phone, is not too new for it. */
function isTooNew(feature) {
  const firstVersions = Object.entries(OLDEST).flatMap(([browser, oldest]) => {
    const added = [feature?.__compat?.support[browser] ?? []].flat().filter((entry) => entry.version_added && !entry.flags);
    const versions = added.map((entry) => Number(entry.version_added.replace("≤", "")) || Infinity);
    return versions.length ? Math.min(...versions) - oldest : [];
  });
  return firstVersions.some((late) => late > 0);
}

/** Every feature in a tree, by its name. */
function byName(tree, depth, found = new Map()) {
  for (const [name, feature] of Object.entries(tree).filter(([key]) => key !== "__compat")) {
    found.set(name, [...(found.get(name) ?? []), feature]);
    if (depth > 1) byName(feature, depth - 1, found);
  }
  return found;
}

const members = byName(api, 2, byName(javascript.builtins, 2));
const cssFunctions = byName(css.types, 3);
const areAllTooNew = (features) => features?.every(isTooNew);
const matches = (text, pattern, isLate) => [...text.matchAll(pattern)].filter((match) => isLate(...match.slice(1))).map(([whole]) => whole);

/** The type of a value is not known here, so its member counts if it is too new on every type that has one. */
function tooNewInScript(script) {
  const code = script.replace(/\/\*[^]*?\*\/|^\s*\/\/.*|"[^"\n]*"/gm, "");
  const own = new Set(sources(".js").match(/\w+(?=\??:)|(?<=(const|let|function) )\w+/g));
  return [
    ...matches(code, /\b([A-Z]\w+)\.(\w+)/g, (type, name) => isTooNew(javascript.builtins[type]?.[name] ?? api[type]?.[`${name}_static`])),
    ...matches(code, /\b([A-Z]\w+)/g, (type) => isTooNew(javascript.builtins[type] ?? api[type])),
    ...matches(code, /\.(\w+)/g, (name) => !own.has(name) && areAllTooNew(members.get(name))),
    ...matches(code, /\(\?<[=!]/g, () => isTooNew(javascript.regular_expressions.lookbehind_assertion)),
  ];
}

function tooNewInStyle(style) {
  return [
    ...matches(style, /([\w-]+): ([\w-]*)/g, (name, value) => isTooNew(css.properties[name]) || isTooNew(css.properties[name]?.[value])),
    ...matches(style, /([\w-]+)\(/g, (name) => areAllTooNew(cssFunctions.get(name))),
    ...matches(style, /:([\w-]+)/g, (name) => isTooNew(css.selectors[name])),
    ...matches(style, /@([\w-]+)/g, (name) => isTooNew(css["at-rules"][name])),
    ...matches(style, /&/g, () => isTooNew(css.selectors.nesting)),
  ];
}

function sources(ending) {
  const names = readdirSync(PAGE).filter((name) => name.endsWith(ending));
  return names.map((name) => readFileSync(new URL(name, PAGE), "utf8")).join("\n");
}

test("the page needs nothing newer than Safari 16 or Firefox 115", () => {
  // Only a file in gzip needs this one, which came with Safari 16.4. Without it, the page says so.
  assert.deepEqual([...tooNewInScript(sources(".js")), ...tooNewInStyle(sources(".css"))], ["DecompressionStream"]);
});

test("features that are too new are found", () => {
  for (const script of ["Map.groupBy(a, b)", "AbortSignal.any([])", "link.ariaLabel = a", "a.union(b)", "/(?<=a)b/"]) {
    assert.notDeepEqual(tooNewInScript(script), [], script);
  }
  for (const style of ["a { color: light-dark(red, blue); }", "a:has(b) {}", "a { text-wrap: balance; }", "a { & b {} }"]) {
    assert.notDeepEqual(tooNewInStyle(style), [], style);
  }
});
