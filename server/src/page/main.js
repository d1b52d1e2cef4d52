// Opens the view that the address names.

import { part } from "./dom.js";
import { readLink } from "./link.js";
import { openGame } from "./play.js";
import { openSolver } from "./solve.js";
import { keptLink } from "./storage.js";

function open() {
  const asked = readLink(location.hash);
  // An address that names no board or level goes on from where the user left off.
  const kept = asked?.board || asked?.level ? undefined : readLink(keptLink(asked?.view ?? "either"));
  const link = kept ?? asked ?? { view: "solve" };
  for (const view of ["solve", "play"]) {
    part(view).hidden = view !== link.view;
    part(`to-${view}`).ariaCurrent = view === link.view ? "page" : null;
  }
  if (link.view === "play") openGame(link);
  else openSolver(link);
}

addEventListener("hashchange", open);
open();
