// Maps the name that code imports to the package that provides it.

import { isBuiltin } from "node:module";
import { ownValue } from "../../core/base/records.js";
import { type Manager, packageNameOf } from "./package-specs.js";

/** The standard library of Python 3.10 and later. */
const PYTHON_MODULES = new Set(
  `
  abc aifc annotationlib antigravity argparse array ast asynchat asyncio asyncore atexit audioop base64 bdb binascii binhex
  bisect builtins bz2 cProfile calendar cgi cgitb chunk cmath cmd code codecs codeop collections colorsys compileall
  compression concurrent configparser contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime dbm
  decimal difflib dis distutils doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch
  fractions ftplib functools gc genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http
  idlelib imaplib imghdr imp importlib inspect io ipaddress itertools json keyword lib2to3 linecache locale logging lzma
  mailbox mailcap marshal math mimetypes mmap modulefinder msilib msvcrt multiprocessing netrc nis nntplib nt ntpath
  nturl2path numbers opcode operator optparse os ossaudiodev pathlib pdb pickle pickletools pipes pkgutil platform plistlib
  poplib posix posixpath pprint profile pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue quopri random re
  readline reprlib resource rlcompleter runpy sched secrets select selectors shelve shlex shutil signal site smtpd smtplib
  sndhdr socket socketserver spwd sqlite3 sre_compile sre_constants sre_parse ssl stat statistics string stringprep struct
  subprocess sunau symtable sys sysconfig syslog tabnanny tarfile telnetlib tempfile termios test textwrap this threading
  time timeit tkinter token tokenize tomllib trace traceback tracemalloc tty turtle turtledemo types typing unicodedata
  unittest urllib uu uuid venv warnings wave weakref webbrowser winreg winsound wsgiref xdrlib xml xmlrpc zipapp zipfile
  zipimport zlib zoneinfo`.split(/\s+/),
);

/** Well-known packages whose name differs from their import name. */
const DISTRIBUTIONS: Record<string, string> = {
  attr: "attrs",
  Bio: "biopython",
  bs4: "beautifulsoup4",
  Crypto: "pycryptodome",
  cv2: "opencv-python-headless",
  dateutil: "python-dateutil",
  discord: "discord.py",
  dns: "dnspython",
  docx: "python-docx",
  dotenv: "python-dotenv",
  faiss: "faiss-cpu",
  ffmpeg: "ffmpeg-python",
  fitz: "pymupdf",
  frontmatter: "python-frontmatter",
  git: "gitpython",
  github: "pygithub",
  "google.auth": "google-auth",
  "google.genai": "google-genai",
  "google.generativeai": "google-generativeai",
  "google.oauth2": "google-auth",
  "google.protobuf": "protobuf",
  googleapiclient: "google-api-python-client",
  jwt: "pyjwt",
  magic: "python-magic",
  markdown_it: "markdown-it-py",
  mpl_toolkits: "matplotlib",
  MySQLdb: "mysqlclient",
  nacl: "pynacl",
  odf: "odfpy",
  OpenSSL: "pyopenssl",
  pdfminer: "pdfminer.six",
  PIL: "pillow",
  pkg_resources: "setuptools",
  pptx: "python-pptx",
  psycopg2: "psycopg2-binary",
  ruamel: "ruamel.yaml",
  serial: "pyserial",
  skimage: "scikit-image",
  sklearn: "scikit-learn",
  slugify: "python-slugify",
  socks: "pysocks",
  speech_recognition: "speechrecognition",
  telegram: "python-telegram-bot",
  websocket: "websocket-client",
  whisper: "openai-whisper",
  yaml: "pyyaml",
  zmq: "pyzmq",
};
/** Namespaces shared by many packages, so the first part of an import doesn't identify one. */
const NAMESPACES = new Set(["google", "azure"]);

/** The package that most likely provides an import. Undefined for the language's own modules and for files. */
export function packageOfImport(manager: Manager, imported: string): string | undefined {
  if (manager === "npm") {
    const name = /^(?:@[^/]+\/)?[^/]+/.exec(imported)?.[0] ?? "";
    return isBuiltin(imported) || /\.[cm]?js$|\.json$/.test(name) ? undefined : packageNameOf("npm", name);
  }
  const [top = "", second = ""] = imported.split(".");
  const known = ownValue(DISTRIBUTIONS, `${top}.${second}`) ?? ownValue(DISTRIBUTIONS, top);
  if (known === undefined && (PYTHON_MODULES.has(top) || NAMESPACES.has(top))) return undefined;
  return packageNameOf("pip", known ?? top);
}
