// Opens the view that the address names.

import { part, say } from "./dom.js";
import { isBroken, readLink } from "./link.js";
import { migrateDrafts } from "./old-drafts.js";
import { openGame } from "./play.js";
import { openSolver } from "./solve.js";
import { readMap } from "./storage.js";

/** @param {boolean} isReload */
function open(isReload) {
  say("link-notice", isBroken(location.hash) ? "This link is cut short or garbled, so the board below is not the link's." : "");
  say("notice", "");
  const asked = readLink(location.hash);
  // An address that names no board or level goes on from where the user left off.
  const kept = asked?.board || asked?.level ? undefined : readLink(String(readMap("links").get(asked?.view ?? "either")));
  const link = kept ?? asked ?? { view: "solve" };
  for (const view of ["solve", "play"]) {
    part(view).hidden = view !== link.view;
    part(`to-${view}`).setAttribute("aria-current", view === link.view ? "page" : "false");
  }
  document.title = `${part(`to-${link.view}`).textContent} – Curling`;
  // In the game, a notice lies over the board, where it can hide no button.
  part(link.view === "play" ? "game-rink" : "main").prepend(part("notices"));
  if (link.view === "play") openGame(link);
  else openSolver(asked ?? { view: "solve" }, isReload);
}

// A notice goes once the user moves on.
for (const action of ["pointerdown", "keydown"]) addEventListener(action, () => ["link-notice", "notice"].forEach((id) => say(id, "")), { capture: true });
await migrateDrafts();
addEventListener("hashchange", () => open(false));
open(performance.getEntriesByType("navigation").some((entry) => "type" in entry && entry.type === "reload"));
