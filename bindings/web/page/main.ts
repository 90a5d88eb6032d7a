// Decides what dropped files are for: a game to open, mods to apply, edits of assets, or something to pack.

import { byId, el } from "./dom";
import { ask } from "./engine";
import { Game } from "./game";
import { gameOf, type Intake, listen, type Place } from "./intake";
import { openMod } from "./mods";
import { examine } from "./opening";
import { openPacker } from "./pack";
import { play } from "./play";
import { review } from "./review";
import { attempt, cancelAll, question, tell } from "./status";
import { Workbench } from "./workbench";

/** The engine has 4 GiB at most, and a build holds a game up to three times. */
const LARGEST_GAME = 1 << 30;

const workbench = new Workbench(giveUp);

function showScreen(name: "start" | "pack" | "game"): void {
  for (const screen of ["start", "pack", "game"]) byId(`${screen}-screen`).hidden = screen !== name;
  document.body.dataset.screen = name;
  if (name !== "game") workbench.close();
}

async function giveUp({ source }: Game): Promise<void> {
  cancelAll();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  showScreen("start");
  const what = el("p", "", `All your work on ${source.name} is kept, and goes on there.`);
  const choices: [string, string][] = [
    ["", "Leave it there"],
    ["open", "Open it here again"],
  ];
  if (await question("Another tab has taken this game over", [what], choices)) await openGame(source);
}

async function mayLeave(): Promise<boolean> {
  if (!workbench.hasUnkeptWork) return true;
  const why = el("p", "", "This browser does not keep them. Build, and then Mod, saves them as a file.");
  const choices: [string, string][] = [
    ["stay", "Keep editing"],
    ["leave", "Discard"],
  ];
  return (await question("Discard your edits?", [why], choices)) === "leave";
}

async function openGame(source: Intake): Promise<Game | undefined> {
  if (!(await mayLeave())) return;
  cancelAll();
  const found = await attempt("Looking for streams", (watch) => examine(source, watch));
  if (!found) return;
  if (!(found instanceof Game)) {
    openPacker(source.name, found.file, found.remarks);
    showScreen("pack");
    return;
  }
  showScreen("game");
  const isOpen = await workbench.open(found);
  if (workbench.game !== found) return;
  if (!isOpen) showScreen("start");
  return workbench.game;
}

async function openMods(game: Game | undefined, mods: Map<string, File>): Promise<void> {
  if (!game) return;
  // Which bank has which index must be known, to tell what clashes.
  await workbench.detected;
  for (const file of mods.values()) await openMod(game, file);
}

/** Every file that is dropped or picked comes through here. */
async function take(files: Map<string, File>, place: Place): Promise<void> {
  if (files.size === 0) throw new Error("That folder is empty. Choose the one that has the game's files.");
  if ([...files.values()].reduce((total, file) => total + file.size, 0) > LARGEST_GAME) {
    throw new Error("That is too large for this page, which takes up to 1 GiB. The rnc command can open it.");
  }
  // What lies in a folder is a part of that folder.
  const given = new Map([...files].filter(([path]) => !path.includes("/")));
  const roles = (await attempt("Reading", (watch) => ask("roles", {}, { given }, watch)))?.value;
  if (!roles) return;
  const mods = new Map([...files].filter(([path]) => Object.hasOwn(roles, path)));
  const others = new Map([...files].filter(([path]) => !mods.has(path)));
  const game = workbench.game?.overview && workbench.game;
  const canEdit = !Object.values(roles).includes("patch");
  const source = others.size > 0 ? gameOf(others) : game?.source;
  if (!source)
    throw new Error("A mod or a patch needs its game. Drop them together, or open the game first.");
  if (mods.size === 0) {
    await workbench.detected;
    const drop = { given: others, ...place };
    if (!game || (await review(game, drop, workbench.assets)) === "game") await openGame(source);
  } else if (others.size === 0 && canEdit) {
    await openMods(game, mods);
  } else if ((await play(source, mods, canEdit)) === "edit") {
    await openMods(await openGame(source), mods);
  }
}

function receive(files: Promise<Map<string, File>>, place: Place = {}): void {
  tell("");
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  files.then((all) => take(all, place)).catch((error: Error) => tell(error.message, true));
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
  const choices: [string, string][] = [
    ["keep", "Keep it"],
    ["clear", "Clear it"],
  ];
  if (!game?.overview || (await question("Clear your work?", [what], choices)) !== "clear") return;
  await workbench.forgetWork();
  byId<HTMLDialogElement>("build").close();
  showScreen("start");
  await openGame(game.source);
};
addEventListener("beforeunload", (event) => workbench.mayLoseWork && event.preventDefault());
