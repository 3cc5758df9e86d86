import fs from "node:fs";

/** The files of one download that has not finished. */
export interface Download {
  /** The names that its files may have once the download finishes. */
  finalNames: Set<string>;
  /** Its files on disk. The first is always a temporary file. */
  files: Set<string>;
  isRunning: boolean;
}

/** Endings of the temporary file that receives the data, and is renamed when the download is complete. */
const DATA_ENDINGS = [
  "part(?:-frag\\d+(?:\\.part)?)?|partial|filepart|dtapart|incomplete|unfinished|crswap|te?mp", // Firefox, yt-dlp, WinSCP and others
  "(?:baiduyun\\.(?:p\\.)?)?[a-z\\d]{0,8}download(?:ing)?", // Chrome, Edge, Safari, Opera, FDM, Baidu Netdisk, Quark
  "(?:bt\\.|emule\\.)?(?:xl)?td|tdl|qud|qbl|dl", // Xunlei, QQ, 360
  "!(?:ut|qb|bt|sync)|(?:bc|jc|fb|ob|az)!", // µTorrent, qBittorrent, BitComet, FlashGet
].join("|");
/** Endings of a progress file. The data file may already have its final name. */
const PROGRESS_ENDINGS = `aria2|ytdl|lftp-pget-status|part\\.met|xlbt\\.cfg|(?:${DATA_ENDINGS})\\.cfg|(?<=\\.\\w{2,4}\\.)st`;
const TEMPORARY = new RegExp(`\\.(?:(${PROGRESS_ENDINGS})|${DATA_ENDINGS})$`, "i");
/** Firefox writes big.zip as big.Xk3_9aQz.zip.part. */
const RANDOM_PART = /\.[\w-]{8}(?=\.|$)/g;
/** yt-dlp fetches video and audio separately, as film.f137.mp4 and film.f140.m4a, and joins them in film.temp.mp4. */
const TRACK = /\.(?:f(?:\d{2,4}|hls|dash)[\w-]*|temp)\.\w{2,4}$/;
const STILL_WRITING_MS = 10 * 60_000;

/** The unfinished downloads among a folder's entries. Safari's temporary entry is itself a folder. */
export function findDownloads(prefix: string, names: string[]): Download[] {
  const temporaries = names.filter((name) => TEMPORARY.test(name));
  if (temporaries.length === 0) return [];
  const present = new Set(names);
  const stat = (name: string): fs.Stats | undefined =>
    present.has(name) ? fs.lstatSync(prefix + name, { throwIfNoEntry: false }) : undefined;
  const downloads = new Map<string, Download>();

  for (const name of temporaries) {
    const finalName = name.replace(TEMPORARY, "");
    const key = finalName.replace(TRACK, "");
    const download = downloads.get(key) ?? { finalNames: new Set(), files: new Set(), isRunning: false };
    downloads.set(key, download);
    download.files.add(name);
    const isProgress = TEMPORARY.exec(name)?.[1] !== undefined;
    const withoutRandomPart = [...finalName.matchAll(RANDOM_PART)].map(
      (match) => finalName.slice(0, match.index) + finalName.slice(match.index + match[0].length),
    );
    for (const candidate of [finalName, ...withoutRandomPart]) {
      download.finalNames.add(candidate);
      // Browsers reserve the final name with an empty file. A file with content is an earlier, finished download.
      if (stat(candidate)?.size === 0) download.files.add(candidate);
    }
    if (isProgress && present.has(finalName)) download.files.add(finalName);
  }
  for (const name of names) if (TRACK.test(name)) downloads.get(name.replace(TRACK, ""))?.files.add(name);

  // A folder always counts as being written, because its modification time does not change while a file in it grows.
  const isWritten = (stats?: fs.Stats): boolean =>
    stats !== undefined && (stats.isDirectory() || Date.now() - stats.mtimeMs < STILL_WRITING_MS);
  for (const download of downloads.values()) download.isRunning = [...download.files].some((name) => isWritten(stat(name)));
  return [...downloads.values()];
}
