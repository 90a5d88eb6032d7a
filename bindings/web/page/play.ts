// For a player: a game and its mods or patches become a game to play.

import { el, save, sentence } from "./dom";
import { ask, EngineError, withPlace } from "./engine";
import type { Intake } from "./intake";
import { attempt, question } from "./status";

/** Gives "edit" if the user would rather work on the mods. */
export async function play(
  source: Intake,
  given: Map<string, File>,
  canEdit: boolean,
  winners: string[] = [],
): Promise<string> {
  const { image, format, name, files } = source;
  const outcome = await attempt("Applying", (watch) =>
    ask("play", { image, format, name, winners }, { game: files, given }, watch).catch((error) => {
      if (error instanceof EngineError) return error;
      throw error;
    }),
  );
  if (!outcome) return "";
  const edit: [string, string] | false = canEdit && ["edit", "Open in the workbench"];
  if (outcome instanceof EngineError) {
    const rivals: string[] = outcome.failures.find((failure) => failure.mods)?.mods ?? [];
    const lines = outcome.failures.map((failure) => el("p", "callout error", sentence(withPlace(failure))));
    const wins = rivals.map((mod): [string, string] => [`/${mod}`, `Let ${mod} win`]);
    const answer = await question(`${name} cannot take this`, lines, [...wins, ["", "Close"], edit]);
    if (!answer.startsWith("/")) return answer;
    return play(source, given, canEdit, [...winners.filter((mod) => !rivals.includes(mod)), answer.slice(1)]);
  }
  const remarks = outcome.value.report.notices
    .filter((it) => it.concerns_players)
    .map((it) => el("p", `callout ${it.is_warning ? "warning" : "good"}`, withPlace(it)));
  const what = el("p", "", `It has ${[...given.keys()].join(", ")}. Your own files are not changed.`);
  const answer = await question(
    `${name} is ready to play`,
    [what, ...remarks],
    [["save", "Download the game"], edit, ["", "Close"]],
  );
  if (answer === "save") save(outcome.value.name, outcome.download);
  return answer;
}
