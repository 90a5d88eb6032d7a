// Turns what a user drops or picks into files by name.

import { input } from "./dom";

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
  isFolder?: boolean;
  /** Of a lone stream that has no signature. */
  format?: string;
}

/** Where files were dropped. */
export interface Place {
  /** The path of the asset whose thumbnail or row is there. */
  asset?: string;
  isOnGallery?: boolean;
}

/** The game among files that were dropped together: one file, a cue sheet with its tracks, or a folder. */
export function gameOf(files: Map<string, File>): Intake {
  const paths = [...files.keys()];
  const top = paths[0].slice(0, paths[0].indexOf("/") + 1);
  if (top && paths.every((path) => path.startsWith(top))) {
    const inside = [...files].map(([path, file]): [string, File] => [path.slice(top.length), file]);
    return { name: top.slice(0, -1), files: new Map(inside), image: null, isFolder: true };
  }
  const sheets = paths.filter((path) => /^[^/]*\.cue$/i.test(path));
  const [image = null, another] = paths.length === 1 ? paths : sheets;
  return another || !image ? { name: "game", files, image: null } : { name: image, files, image };
}

function ofList(list: File[]): Map<string, File> {
  return new Map(list.map((file) => [file.webkitRelativePath || file.name, file]));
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

async function ofDrop({ items, files: loose }: DataTransfer): Promise<Map<string, File>> {
  const dropped = [...items].filter((item) => item.kind === "file");
  const entries = dropped.flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return ofList([...loose]);
  const handles = await Promise.all(dropped.map((item) => item.getAsFileSystemHandle?.()));
  const files = new Map<string, File>();
  for (const [index, entry] of entries.entries()) {
    // Chromium cannot read entries in a page that was opened from disk. Its handles leave out odd names.
    const handle = location.protocol === "file:" && handles[index];
    for await (const [path, file] of handle ? underHandle(handle, entry.fullPath) : underEntry(entry)) {
      files.set(path.slice(1), file);
    }
  }
  return files;
}

export function listen(take: (files: Promise<Map<string, File>>, place?: Place) => void): void {
  for (const id of ["pick-file", "pick-folder"]) {
    input(id).onchange = () => {
      const list = [...(input(id).files ?? [])];
      input(id).value = "";
      if (list.length > 0) take(Promise.resolve(ofList(list)));
    };
    for (const opener of document.querySelectorAll<HTMLElement>(`[data-picks=${id}]`)) {
      opener.onclick = () => input(id).click();
    }
  }
  addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.dataset.drop = "";
  });
  addEventListener("dragleave", () => delete document.body.dataset.drop);
  addEventListener("drop", (event) => {
    event.preventDefault();
    delete document.body.dataset.drop;
    const target = event.target as Element;
    const asset = target.closest<HTMLElement>("[data-path]")?.dataset.path;
    const place = { asset, isOnGallery: target.closest("#assets") !== null };
    if (event.dataTransfer?.files.length) take(ofDrop(event.dataTransfer), place);
  });
}
