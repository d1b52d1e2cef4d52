// Opens the view that the address names.

import { part, say } from "./dom.js";
import { isBroken, readLink } from "./link.js";
import { openGame } from "./play.js";
import { needsShelf, openShelf } from "./shelf.js";
import { openSolver } from "./solve.js";
import { keptLink } from "./storage.js";

function open() {
  say("link-notice", isBroken(location.hash) ? "This link is cut short or garbled, so the board below is not the link's." : "");
  say("notice", "");
  const asked = readLink(location.hash);
  // An address that names no board or level goes on from where the user left off.
  const kept = asked?.board || asked?.level ? undefined : readLink(keptLink(asked?.view ?? "either"));
  const link = kept ?? asked ?? { view: "solve" };
  for (const view of ["solve", "play"]) {
    part(view).hidden = view !== link.view;
    part(`to-${view}`).setAttribute("aria-current", view === link.view ? "page" : "false");
  }
  document.title = `${part(`to-${link.view}`).textContent} – Curling`;
  // In the game, a notice lies over the board, where it can hide no button.
  part(link.view === "play" ? "game-rink" : "main").prepend(part("notices"));
  if (link.view === "play") openGame(link);
  else openSolver(asked ?? { view: "solve" });
}

function start() {
  addEventListener("hashchange", open);
  // The warning is about the board that the link opened, so it goes once the user moves on.
  for (const action of ["pointerdown", "keydown"]) addEventListener(action, () => say("link-notice", ""));
  open();
}

if (needsShelf()) openShelf().then(start);
else start();
