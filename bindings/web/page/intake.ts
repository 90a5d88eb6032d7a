// Turns what a user drops or picks into files by name.

import { byId, input } from "./dom";

declare global {
  interface DataTransferItem {
    getAsFileSystemHandle?(): Promise<FileSystemHandle | null>;
  }
}

export interface Intake {
  name: string;
  files: Map<string, File>;
  /** The file that stands for them all, or null if they are a folder. */
  image: string | null;
}

function ofLooseFiles(list: File[]): Intake {
  const files = new Map(list.map((file) => [file.name, file]));
  const main = list.length === 1 ? list[0] : list.find((file) => /\.cue$/i.test(file.name));
  return { name: main?.name ?? "game", files, image: main?.name ?? null };
}

function ofPickedFolder(list: File[]): Intake {
  const [name] = list[0].webkitRelativePath.split("/");
  return {
    name,
    files: new Map(list.map((file) => [file.webkitRelativePath.slice(name.length + 1), file])),
    image: null,
  };
}

type Listing = AsyncGenerator<[string, File]>;

async function* underHandle(handle: FileSystemHandle, path: string): Listing {
  if (handle instanceof FileSystemFileHandle) return yield [path, await handle.getFile()];
  for await (const child of (handle as FileSystemDirectoryHandle).values()) {
    yield* underHandle(child, `${path}/${child.name}`);
  }
}

async function* underEntry(entry: FileSystemEntry): Listing {
  if (entry.isFile) {
    return yield [
      entry.fullPath,
      await new Promise((done, fail) => (entry as FileSystemFileEntry).file(done, fail)),
    ];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const nextBatch = () => new Promise<FileSystemEntry[]>((done, fail) => reader.readEntries(done, fail));
  for (let batch = await nextBatch(); batch.length > 0; batch = await nextBatch()) {
    for (const child of batch) yield* underEntry(child);
  }
}

async function ofDrop({ items, files: loose }: DataTransfer): Promise<Intake> {
  const dropped = [...items].filter((item) => item.kind === "file");
  const entries = dropped.flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return ofLooseFiles([...loose]);
  const handles = await Promise.all(dropped.map((item) => item.getAsFileSystemHandle?.()));
  const root = entries.length === 1 ? entries[0] : undefined;
  const files = new Map<string, File>();
  for (const [index, entry] of entries.entries()) {
    // Chromium cannot read entries in a page that was opened from disk. Its handles leave out odd names.
    const handle = location.protocol === "file:" && handles[index];
    for await (const [path, file] of handle ? underHandle(handle, entry.fullPath) : underEntry(entry)) {
      files.set(path.slice((root?.fullPath.length ?? 0) + 1), file);
    }
  }
  return { name: root?.name ?? "game", files, image: null };
}

/** `isForAsset` says that the user aimed at the selected asset. */
export function listen(take: (intake: Promise<Intake>, isForAsset: boolean) => void): void {
  const pickers = { "pick-file": ofLooseFiles, "pick-folder": ofPickedFolder, "pick-edit": ofLooseFiles };
  for (const [id, read] of Object.entries(pickers)) {
    input(id).onchange = () => {
      const list = [...(input(id).files ?? [])];
      input(id).value = "";
      if (list.length > 0) take(Promise.resolve(read(list)), id === "pick-edit");
    };
    for (const opener of document.querySelectorAll<HTMLElement>(`[data-picks=${id}]`)) {
      opener.onclick = () => input(id).click();
    }
  }
  const isOverAsset = (event: DragEvent) => byId("inspector").contains(event.target as Node);
  addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.dataset.drop = isOverAsset(event) ? "asset" : "game";
  });
  addEventListener("dragleave", () => delete document.body.dataset.drop);
  addEventListener("drop", (event) => {
    event.preventDefault();
    delete document.body.dataset.drop;
    if (event.dataTransfer?.files.length) take(ofDrop(event.dataTransfer), isOverAsset(event));
  });
}
