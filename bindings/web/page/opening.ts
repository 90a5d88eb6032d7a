// Looks for the streams of what the user has chosen, and says what to do next where it has none.

import { sentence } from "./dom";
import { alone, ask, EngineError, type Watch, withPlace } from "./engine";
import { Game } from "./game";
import type { Intake } from "./intake";

const GET_A_COPY = "Get a whole copy, and open that.";

/** A file with no stream, which can be packed. The remarks say what the search met. */
export interface Plain {
  file: File;
  remarks: string[];
}

const MEDIA_FILE = /^(\x89PNG|\xFF\xD8\xFF|GIF8|RIFF|ID3)/;

async function isMedia(file: Blob): Promise<boolean> {
  return MEDIA_FILE.test(String.fromCharCode(...new Uint8Array(await file.slice(0, 4).arrayBuffer())));
}

/** What to do about a stream, by the status that a scan gives it. */
const NEXT_STEPS: Record<string, string> = {
  "cut-short": GET_A_COPY,
  "bad-crc": "Get another copy, and open that.",
  damaged: "Get another copy, and open that.",
  "needs-key": "Unpack it with the command: rnc unpack --key N. The game's program has the key.",
};

function refusal(name: string, why: string, next = ""): Error {
  return new Error(`${name} cannot be opened. ${sentence(why)} ${next}`.trim());
}

async function scanned(source: Intake, watch: Watch): Promise<Game> {
  const game = new Game(source);
  await game.scan(watch).catch((error) => {
    throw error instanceof EngineError ? refusal(source.name, error.message) : error;
  });
  return game;
}

const hasStream = ({ items }: Game) => items.some((item) => !item.failure);

export async function examine(source: Intake, watch: Watch): Promise<Game | Plain> {
  const { name, files, image } = source;
  const file = files.get(image ?? "");
  if (file?.size === 0) throw new Error(`${name} is empty. ${GET_A_COPY}`);
  const game = await scanned(source, watch);
  if (hasStream(game)) return game;

  const notices = game.summary?.notices ?? [];
  const cut = notices.find((notice) => notice.kind === "cutShort");
  if (cut) throw refusal(name, cut.text);
  const [first] = game.items;
  if (first?.failure) throw refusal(name, first.failure, NEXT_STEPS[first.status ?? ""]);
  const remarks = notices.map(withPlace);
  if (!file) {
    const next = "Open the folder that the game was installed in, or its disk or ROM.";
    throw new Error(
      [`${name} has no stream that can be unpacked. ${next}`, ...remarks.map(sentence)].join("\n"),
    );
  }
  if (await isMedia(file)) {
    const advice =
      "It is a picture or a sound. To put it into a game, open the game first, and then drop this on it.";
    return { file, remarks: [advice] };
  }
  // A stream with no signature is only found by trying each format.
  const facts = await ask("facts", {}, alone(file), watch).catch(() => undefined);
  const unsigned = facts && (await scanned({ ...source, format: facts.value.format }, watch));
  return unsigned && hasStream(unsigned) ? unsigned : { file, remarks: remarks.map(sentence) };
}

/** Whether files that may be meant as edits are rather another game. `hasNames` says that assets have their names. */
export async function isAnotherGame(source: Intake, hasNames: boolean, watch: Watch): Promise<boolean> {
  const game = await scanned(source, watch).catch(() => undefined);
  const streams = game?.items.filter((item) => !item.failure) ?? [];
  const packedFiles = streams.filter((item) => item.offset === 0).length;
  if (hasNames) return source.isFolder === true && 2 * packedFiles > source.files.size;
  const isMedium = Boolean(
    game?.summary?.media.length || game?.summary?.notices.some((it) => it.kind === "cutShort"),
  );
  return isMedium || streams.length > 1 || streams.length > packedFiles;
}
