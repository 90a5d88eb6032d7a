// Decides what a file is for: a game to open, a mod, an edit of an asset, or something to pack.

import { byId, sentence } from "./dom";
import { alone, ask, EngineError, type Watch, withPlace } from "./engine";
import { fileName, Game } from "./game";
import { pngName } from "./inspector";
import { type Intake, listen } from "./intake";
import { openPacker } from "./pack";
import { readSettings } from "./settings";
import { attempt, cancelAll, confirmLoss, tell } from "./status";
import { Workbench } from "./workbench";

/** The engine has 4 GiB at most, and a build holds a game up to three times. */
const LARGEST_GAME = 1 << 30;

const workbench = new Workbench();

function showScreen(name: "start" | "pack" | "game"): void {
  for (const screen of ["start", "pack", "game"]) byId(`${screen}-screen`).hidden = screen !== name;
  document.body.dataset.screen = name;
  if (name !== "game") workbench.game = undefined;
}

async function mayDiscard(): Promise<boolean> {
  return !workbench.game?.hasUnsavedEdits || confirmLoss();
}

async function isZip(file: Blob): Promise<boolean> {
  return (await file.slice(0, 4).text()) === "PK\x03\x04";
}

async function openGame({ name, files, image }: Intake, watch: Watch): Promise<void> {
  if ([...files.values()].reduce((total, file) => total + file.size, 0) > LARGEST_GAME) {
    throw new Error(
      `${name} is too large for this page, which takes up to 1 GiB. The rnc command can open it.`,
    );
  }
  const game = new Game(name, files, image);
  const file = image === null ? undefined : files.get(image);
  await game.scan(watch).catch(async (error) => {
    if (!(error instanceof EngineError)) throw error;
    const hint = file && (await isZip(file)) ? " If it is a mod, open its game first." : "";
    throw new Error(`${name} cannot be opened. ${sentence(error.message)}${hint}`);
  });
  const good = game.items.filter((item) => !item.failure);
  if (good.length === 0) {
    const [damaged] = game.items;
    if (damaged)
      throw new Error(`${name} has no stream that can be unpacked. ${sentence(damaged.failure ?? "")}`);
    if (!file) throw new Error(`No file in ${name} has an RNC stream.`);
    openPacker(name, file, game.summary?.notices.map(withPlace) ?? []);
    return showScreen("pack");
  }
  showScreen("game");
  workbench.open(game);
  if (file && good.length === 1 && good[0].offset === 0) workbench.inspector.showTab("facts");
  byId("assets").focus();
  await attempt("Unpacking", (watch) => game.unpack(watch));
  if (!game.isUnpacked && workbench.game === game) showScreen("start");
}

async function take(intake: Intake, isForAsset: boolean): Promise<void> {
  const { game, assets, inspector } = workbench;
  const [file] = intake.files.size === 1 && intake.image !== null ? intake.files.values() : [];
  if (game?.isUnpacked && file && (await isZip(file))) {
    if (!(await mayDiscard())) return;
    await attempt("Opening the mod", async (watch) => {
      await game.openMod((await ask("unzip", {}, alone(file), watch)).files, readSettings(), watch);
    });
    return;
  }
  const named =
    game?.items.filter((item) => [fileName(item), pngName(item)].includes(file?.name ?? "")) ?? [];
  const isEdit = isForAsset || /\.png$/i.test(file?.name ?? "");
  // A game's own name may be that of its only asset.
  const byName = !isForAsset && named.length === 1 && file?.name !== game?.name ? named[0] : undefined;
  const item = byName ?? (isEdit ? assets.selected : undefined);
  if (game && file && item) {
    assets.choose(item);
    return inspector.replace(item, file);
  }
  if (!(await mayDiscard())) return;
  cancelAll();
  await attempt("Looking for streams", (watch) => openGame(intake, watch));
}

function receive(intake: Promise<Intake>, isForAsset = false): void {
  tell("");
  intake.then((it) => take(it, isForAsset)).catch((error: Error) => tell(error.message, true));
}

async function sample(): Promise<Intake> {
  const name = "sample.md";
  return {
    name,
    files: new Map([[name, new File([(await ask("sample", {})).download], name)]]),
    image: name,
  };
}

listen(receive);
byId("sample").onclick = () => receive(sample());
byId("home").onclick = async () => {
  if (!(await mayDiscard())) return;
  cancelAll();
  tell("");
  showScreen("start");
};
addEventListener("beforeunload", (event) => workbench.game?.hasUnsavedEdits && event.preventDefault());
