// Decides what dropped files are for: a game to open, mods to apply, edits of assets, or something to pack.

import { byId, count, el, sentence } from "./dom";
import { ask, EngineError, type Watch, withPlace } from "./engine";
import { Game } from "./game";
import { gameOf, type Intake, listen } from "./intake";
import { openPacker } from "./pack";
import { play } from "./play";
import { review } from "./review";
import { attempt, cancelAll, question, tell } from "./status";
import * as storage from "./storage";
import { Workbench } from "./workbench";

/** The engine has 4 GiB at most, and a build holds a game up to three times. */
const LARGEST_GAME = 1 << 30;

const workbench = new Workbench();

function showScreen(name: "start" | "pack" | "game"): void {
  for (const screen of ["start", "pack", "game"]) byId(`${screen}-screen`).hidden = screen !== name;
  document.body.dataset.screen = name;
  if (name !== "game") workbench.game = undefined;
}

async function mayLeave(): Promise<boolean> {
  const { game } = workbench;
  const why = el("p", "", "This browser does not keep them. Build, and then Mod, saves them as a file.");
  const choices: [string, string][] = [
    ["stay", "Keep editing"],
    ["leave", "Discard"],
  ];
  return (
    !(game?.isUnkept && game.mayLoseWork) ||
    (await question("Discard your edits?", [why], choices)) === "leave"
  );
}

/** Offers back what the browser has kept of this game. */
async function resume(game: Game, hash: string): Promise<void> {
  const kept = await storage.load(hash).catch(() => undefined);
  game.isUnkept = !kept;
  workbench.showKept();
  if (!kept?.size) return;
  const edits = [...kept.keys()].filter((name) => name.startsWith("files/")).length;
  const what = el("p", "", `This browser has kept your settings and ${count(edits, "edit")} of this game.`);
  const answer = await question(
    "Go on with your work?",
    [what],
    [
      ["restore", "Go on"],
      ["clear", "Clear it, and start again"],
    ],
  );
  if (answer === "clear") await storage.forget(hash);
  else if (!(await attempt("Restoring", (watch) => game.restore(kept, watch).then(() => true))))
    showScreen("start");
}

async function scan(source: Intake, watch: Watch): Promise<Game | undefined> {
  const [game, { name, files, image }] = [new Game(source), source];
  await game.scan(watch).catch((error) => {
    throw error instanceof EngineError
      ? new Error(`${name} cannot be opened. ${sentence(error.message)}`)
      : error;
  });
  if (game.items.some((item) => !item.failure)) return game;
  const [[damaged], file] = [game.items, files.get(image ?? "")];
  const remarks = (game.summary?.notices ?? []).map(withPlace).map(sentence);
  if (damaged) remarks.unshift(sentence(damaged.failure ?? ""));
  if (damaged || !file)
    throw new Error([`${name} has no stream that can be unpacked.`, ...remarks].join("\n"));
  openPacker(name, file, remarks);
  showScreen("pack");
}

async function openGame(source: Intake): Promise<Game | undefined> {
  if (!(await mayLeave())) return;
  cancelAll();
  const game = await attempt("Looking for streams", (watch) => scan(source, watch));
  if (!game) return;
  showScreen("game");
  workbench.open(game);
  await attempt("Unpacking", (watch) => game.unpack(null, undefined, watch));
  if (workbench.game !== game) return;
  if (game.overview) await resume(game, game.overview.hash);
  else showScreen("start");
  byId("assets").focus();
  return workbench.game;
}

async function openMods(game: Game | undefined, mods: Map<string, File>): Promise<void> {
  for (const file of game ? mods.values() : []) {
    const zip = new Uint8Array(await file.arrayBuffer());
    await attempt(`Opening ${file.name}`, async (watch) => game?.unpack(game.toml, zip, watch));
  }
}

async function take(files: Map<string, File>): Promise<void> {
  if (files.size === 0) throw new Error("That folder is empty.");
  if ([...files.values()].reduce((total, file) => total + file.size, 0) > LARGEST_GAME) {
    throw new Error("That is too large for this page, which takes up to 1 GiB. The rnc command can open it.");
  }
  // What lies in a folder is a part of that folder.
  const given = new Map([...files].filter(([path]) => !path.includes("/")));
  const roles = (await attempt("Reading", (watch) => ask("roles", {}, { given }, watch)))?.value;
  if (!roles) return;
  const [mods, others] = [true, false].map(
    (isMod) => new Map([...files].filter(([path]) => Object.hasOwn(roles, path) === isMod)),
  );
  const [game, canEdit] = [
    workbench.game?.overview && workbench.game,
    !Object.values(roles).includes("patch"),
  ];
  const source = others.size > 0 ? gameOf(others) : game?.source;
  if (!source)
    throw new Error("A mod or a patch needs its game. Drop them together, or open the game first.");
  if (mods.size === 0) {
    if (!game || (await review(game, others, workbench.assets)) === "game") await openGame(source);
  } else if (others.size === 0 && canEdit) {
    await openMods(game, mods);
  } else if ((await play(source, mods, canEdit)) === "edit") {
    await openMods(await openGame(source), mods);
  }
}

function receive(files: Promise<Map<string, File>>): void {
  tell("");
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  files.then(take).catch((error: Error) => tell(error.message, true));
}

listen(receive);
byId("sample").onclick = async () => {
  const { files } = await ask("sample", {});
  receive(Promise.resolve(new Map([...files].map(([path, bytes]) => [path, new File([bytes], path)]))));
};
byId("home").onclick = async () => {
  if (!(await mayLeave())) return;
  cancelAll();
  tell("");
  showScreen("start");
};
byId("clear").onclick = async () => {
  const { game } = workbench;
  const what = el("p", "", "Your edits and settings of this game go, here and in the browser's store.");
  if (
    !game?.overview ||
    (await question(
      "Clear your work?",
      [what],
      [
        ["keep", "Keep it"],
        ["clear", "Clear it"],
      ],
    )) !== "clear"
  )
    return;
  await storage.forget(game.overview.hash).catch(() => {});
  byId<HTMLDialogElement>("build").close();
  showScreen("start");
  await openGame(game.source);
};
addEventListener("beforeunload", (event) => workbench.game?.mayLoseWork && event.preventDefault());
