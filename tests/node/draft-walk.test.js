// Whatever is done in two tabs, each piece of work has one row, and each of its versions is found by Undo.

import assert from "node:assert/strict";
import { test } from "node:test";
import { dice, draftRows, openPage, openTab, paste, retype, settled, shows, squareAt, startServer, textOf } from "./browser.js";

const SEEDS = Number(process.env.CURLING_WALKS ?? 2);
const STEPS = 60;

/** Selects with the mouse, from the first letter to the end of the last line, but not the newline after that. */
async function dragOverText(page) {
  await page.locator("#text").scrollIntoViewIfNeeded();
  await page.$eval("#text", (field) => field.scrollTo(0, 0));
  const { x, y, width, height } = await page.locator("#text").boundingBox();
  await page.mouse.click(x + width / 2, y + 15);
  await page.mouse.move(x + 4, y + 15);
  await page.mouse.down();
  await page.mouse.move(x + width / 2, y + height - 20, { steps: 3 });
  await page.mouse.up();
  await page.keyboard.press("Control+Shift+End");
  if ((await textOf(page)).endsWith("\n")) await page.keyboard.press("Shift+ArrowLeft");
}

function randomFile(roll) {
  const board = (_, index) => `Case ${index + 1}:\n3 2\n2 ${roll(2)} ${roll(2)}\n${roll(2)} ${roll(2)} 3\n`;
  const file = `# file ${roll(1e6)}\n${Array.from({ length: 2 + roll(4) }, board).join("")}`;
  return roll(3) ? file : `${file}3 2\n2 0\n0 0 3\n${file}`;
}

/** These may change the open board, and no other line. */
const DRAWINGS = {
  async square(page, roll) {
    await page.locator("[name=tool]").nth(roll(3)).click();
    await page.mouse.click(...(await squareAt(page, roll(2), roll(2))));
  },
  async drag(page) {
    await page.mouse.move(...(await squareAt(page, 0, 0)));
    await page.mouse.down();
    await page.mouse.move(...(await squareAt(page, 1, 1)), { steps: 4 });
    await page.mouse.up();
  },
  clear: (page) => page.click("#clear"),
  resize: (page, roll) => retype(page, "#width", 2 + roll(4)),
};

const TYPING = {
  async title(page, roll) {
    await page.press("#text", "Control+Home");
    await page.keyboard.type(`#${roll(1e3)} `);
  },
};

/** These start another piece of work. */
const REPLACEMENTS = {
  paste: (page, roll) => paste(page, randomFile(roll), "#verdict"),
  async halfTyped(page, roll) {
    await page.press("#text", "Control+a");
    await page.keyboard.type(`4 ${2 + roll(1e6)}`);
  },
  async pasteOverDrag(page, roll) {
    await dragOverText(page);
    await paste(page, `${2 + roll(8)}th file, ${roll(1e9)}${roll(1e9)}\n4 1\n3 0 ${roll(2)} 2`);
  },
  async selectAndDelete(page) {
    for (const key of ["Control+a", "Delete"]) await page.press("#text", key);
  },
  async wordByWord(page) {
    await page.press("#text", "Control+End");
    while (await textOf(page)) await page.keyboard.press("Control+Backspace");
  },
  newBoard: (page) => page.click("#new-board"),
  async link(page, roll) {
    await page.goto(page.url().replace(/#.*/, "") + `#v=1&view=solve&board=8x2-2${roll(2 ** 13).toString(2).padStart(13, "0")}13`);
    // The page hears of a new address a moment after the browser does.
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  },
};

/** These must leave the text as it is. */
const VISITS = {
  reload: (page) => page.reload(),
  async play(page) {
    await page.click("#to-play");
    await shows(page, "Throws 0");
    await page.click("#to-solve");
  },
  async choose(page, roll) {
    const answers = await page.locator("#answers input").all();
    if (answers.length) await answers[roll(answers.length)].check();
  },
};

const TRAVELS = {
  undo: (page, roll) => (roll(2) ? page.click("#undo-edit", { force: true }) : page.keyboard.press("Control+z")),
  redo: (page, roll) => (roll(2) ? page.click("#redo-edit", { force: true }) : page.keyboard.press("Control+Shift+z")),
};

const ACTIONS = [DRAWINGS, DRAWINGS, TYPING, TYPING, REPLACEMENTS, VISITS, TRAVELS, TRAVELS, TRAVELS].flatMap(Object.entries);

/** The pieces of work that there should be. One that is not stored has no row, and only its own tab can open it. */
class Model {
  constructor(text) {
    this.works = [{ versions: [text], at: 0, isStored: true, previous: { versions: [""], at: 0 } }];
    this.tabs = [0, 1].map(() => ({ work: this.works[0], left: [] }));
  }

  shown(tab) {
    const { work } = this.tabs[tab];
    return work.isStored || work.tab === tab ? work : { versions: [""], at: 0 };
  }

  text(tab) {
    return this.shown(tab).versions[this.shown(tab).at];
  }

  begin(tab, text, isStored) {
    this.works.push({ versions: [text], at: 0, isStored, tab, previous: this.tabs[tab].work });
    this.tabs[tab] = { work: this.works.at(-1), left: [] };
  }

  edit(tab, text) {
    if (!this.text(tab)) return this.begin(tab, text, true);
    const { work } = this.tabs[tab];
    Object.assign(work, { versions: [...work.versions.slice(0, work.at + 1), text], at: work.at + 1, isStored: true });
    this.tabs[tab].left = [];
  }

  undo(tab) {
    const { work, left } = this.tabs[tab];
    const { at, previous } = this.shown(tab);
    if (at > 0) work.at--;
    else if (previous) this.tabs[tab] = { work: previous, left: [...left, work] };
  }

  redo(tab) {
    const { work, left } = this.tabs[tab];
    if (this.shown(tab).at < this.shown(tab).versions.length - 1) work.at++;
    else if (left.length) this.tabs[tab].work = left.pop();
  }
}

for (let seed = 1; seed <= SEEDS; seed++) {
  test(`a random walk over two tabs keeps every version, in a row for each piece of work, with seed ${seed}`, async (t) => {
    const roll = dice(seed);
    const { url } = await startServer(t);
    const first = await openPage(t, url);
    await paste(first, randomFile(roll));
    await settled(first);
    const tabs = [first, await openTab(first.context(), url)];
    const model = new Model(await textOf(first));
    let story = "";
    for (let step = 0; step < STEPS; step++) {
      const tab = roll(2);
      const page = tabs[tab];
      const [name, act] = ACTIONS[roll(ACTIONS.length)];
      await page.bringToFront();
      const before = model.text(tab);
      const hasFollowed = page.waitForFunction((text) => document.getElementById("text").value === text, before, { timeout: 10_000 });
      await hasFollowed.catch(async () => assert.equal(await textOf(page), before, story));
      await settled(page);
      if (name in DRAWINGS && !(await page.isVisible("#editor"))) continue;
      story += ` ${name}@${tab}`;
      await act(page, roll);
      await settled(page);
      const after = await textOf(page);
      const titles = (text) => text.match(/^(Case|#).*/gm);
      if (name in TRAVELS) model[name](tab);
      else if (name === "newBoard" || name === "link") model.begin(tab, after, false);
      else if (after === before) continue;
      else if (name in REPLACEMENTS || (await page.textContent("#notice")).includes("new draft")) model.begin(tab, after, after !== "");
      else if (!(name in VISITS)) {
        if (name in DRAWINGS) assert.deepEqual(titles(after), titles(before), story);
        model.edit(tab, after);
      }
      assert.equal(after, model.text(tab), story);
    }

    for (const page of tabs) await page.close();
    const later = await openTab(first.context(), `${url}#v=1&view=solve`);
    const stored = model.works.filter((work) => work.isStored);
    assert.equal((await draftRows(later)).length, stored.length, story);
    const unseen = new Set(stored);
    for (const id of await draftRows(later)) {
      await later.click(`[data-id="${id}"] .open`);
      const text = await textOf(later);
      const found = [text];
      while ((await later.getAttribute("#redo-edit", "aria-disabled")) === "false") found.unshift(await later.keyboard.press("Control+y").then(() => textOf(later)));
      const isIt = ({ versions, at }) => versions.slice(at).reverse().join() === found.join();
      const work = [...unseen].find(isIt);
      assert.ok(unseen.delete(work), `${text} after ${story}`);
      for (const version of work.versions.slice(0, -1).reverse()) {
        await later.keyboard.press("Control+z");
        assert.equal(await textOf(later), version, story);
      }
    }
  });
}
