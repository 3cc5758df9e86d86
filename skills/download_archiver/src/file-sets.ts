/** Files that must stay in one folder to work, such as the volumes of a split archive. */
export interface FileSet {
  /** The name whose rule decides where the whole set goes. It need not exist: `a.7z.001` follows the rule for `a.7z`. */
  main: string;
  members: Set<string>;
}

/** A kind of file that depends on a main file. The main file is found by replacing `ending` with each of `mains` in turn. */
interface Dependent {
  ending: RegExp;
  mains: string[];
  /** True for the volumes of a split archive, which form a set even if the main file does not exist. */
  isVolume?: true;
}

const endings = (list: string): string[] => list.split(" ").map((extension) => `.${extension}`);
const VIDEO = endings("mkv mp4 avi mov webm wmv flv m4v mpg mpeg rmvb ts");
const AUDIO = endings("flac ape wav wv tta mp3 m4a ogg opus wma aac");
const PHOTO = endings("cr2 cr3 nef arw dng raf orf rw2 heic jpg jpeg png tif tiff mov");

const DEPENDENTS: Dependent[] = [
  { ending: /\.z\d{2,3}$/, mains: [".zip"], isVolume: true },
  { ending: /\.zx\d{2,3}$/, mains: [".zipx"], isVolume: true },
  { ending: /\.(?:part\d+\.(?:rar|exe|rev)|[rs]\d\d)$/, mains: [".rar"], isVolume: true },
  { ending: /\.(?:\d{3}|0\d{1,3})$/, mains: [""], isVolume: true },
  { ending: /\.(?<=\.(?:zip|7z|rar|tar|t?gz|bz2|xz|zst|iso|img)\.)(?:part[._-]?)?(?:a[a-z]|\d+)$/, mains: [""], isVolume: true },
  { ending: /\.(?<=\.(?:zip|7z|rar|tar|t?gz|bz2|xz|zst|iso|img)\.)part[._-]?[a-z]{2}$/, mains: [""], isVolume: true },
  { ending: /\.\d{3}\.dmgpart$/, mains: [".dmg"], isVolume: true },
  { ending: /\.[ac]\d\d$/, mains: endings("arj ace alz") },
  { ending: /\.(?:7z|zip)\.001$/, mains: [".exe"] },
  { ending: /-\d+[a-z]?\.bin$/, mains: [".exe"] },
  { ending: /\.(?:cab|mst)$/, mains: [".msi"] },
  { ending: /\.(?:vol\d+\+\d+\.)?par2$|\.sfv$/, mains: ["", ...endings("rar zip 7z")] },
  { ending: /\.cue$/, mains: ["", ...AUDIO, ...endings("iso img")] },
  { ending: /(?: \(track \d+\))?\.bin$/, mains: endings("cue gltf") },
  { ending: /\.(?:mds|ccd|sub)$/, mains: endings("mdf iso img idx") },
  { ending: /(?:-(?:flat|[sf]\d{3}|disk\d+))?\.vmdk$|\.mf$/, mains: endings("ovf vmx vmdk") },
  { ending: /\.(?:srt|ass|ssa|vtt|sub|idx|sup)$/, mains: VIDEO },
  { ending: /\.[\w&-]{2,12}\.(?:srt|ass|ssa|vtt)$/, mains: VIDEO },
  { ending: /\.lrc$/, mains: AUDIO },
  { ending: /\.(?:xmp|aae)$/, mains: ["", ...PHOTO] },
  { ending: /\.(?:shx|dbf|prj|cpg|sbn|sbx|qix|shp\.xml)$/, mains: [".shp"] },
  { ending: /\.mtl$/, mains: [".obj"] },
  { ending: /\.(?:sha(?:1|256|512)(?:sum)?|md5|asc|sig)$|-(?:wal|shm|journal)$/, mains: [""] },
];
const ANY_DEPENDENT = new RegExp(DEPENDENTS.map(({ ending }) => ending.source).join("|"), "i");

/** How browsers and Office end the name of a saved page's folder: "files" in the user's language. */
const PAGE_FOLDER = new RegExp(
  `[._ -](?:${[
    "files?|filer|dateien|fichiers|archivos|ficheros|arquivos|ficheiros|fitxers|fitxategiak|bestanden|tiedostot|pliki",
    "soubory|subory|elemei|fajlok|dosyalar|datoteke|fajlovi|failid|fails|faili|failai|bylos|fisiere|berkas|assets|data",
    "\\p{L}*[^\\p{ASCII}]\\p{L}*",
  ].join("|")})$`,
  "u",
);
const PAGES = endings("html htm xhtml shtml xht php asp aspx jsp svg xml md aup");

/** Windows and macOS match names whatever their letter case, and macOS whatever their Unicode form. */
const folded = (name: string): string => name.normalize("NFC").toLowerCase();

/** Maps each name that belongs to a set to that set. `known` gives further sets as lists of names, with the main name first. */
export function findFileSets(files: string[], folders: string[], known: string[][]): Map<string, FileSet> {
  const sets = new Map<string, FileSet>();
  function join(main: string, member: string): void {
    const set = sets.get(main) ?? { main, members: new Set([main]) };
    sets.set(main, set);
    if (sets.get(member) === set) return;
    for (const name of sets.get(member)?.members ?? [member]) {
      set.members.add(name);
      sets.set(name, set);
    }
  }

  const dependents = files.filter((name) => ANY_DEPENDENT.test(name));
  const pageFolders = folders.filter((name) => PAGE_FOLDER.test(folded(name)));
  const needsNames = dependents.length + pageFolders.length > 0;
  const byFoldedName = new Map(needsNames ? files.map((name) => [folded(name), name]) : []);
  const present = (stem: string, mains: string[]): string[] => mains.flatMap((main) => byFoldedName.get(stem + main) ?? []);

  for (const { ending, mains, isVolume } of DEPENDENTS) {
    for (const name of dependents.filter((each) => ending.test(folded(each)))) {
      const stem = folded(name).replace(ending, "");
      if (isVolume && present(stem, mains).length === 0) byFoldedName.set(stem + mains[0], stem + mains[0]);
      const [main] = present(stem, mains);
      if (main !== undefined) join(main, name);
    }
  }
  for (const folder of pageFolders) {
    const stem = folded(folder).replace(PAGE_FOLDER, "");
    for (const page of present(stem, /\.html?$/.test(stem) ? [""] : PAGES)) join(page, folder);
  }
  for (const [main = "", ...others] of known) for (const other of others) join(main, other);
  return sets;
}
