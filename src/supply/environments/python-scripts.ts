// Small Python programs of our own, which run in the sandbox.

/** Prints an interpreter's version and paths, and the location of its pip: the installed one, or else ensurepip's copy. */
export const PROBE = `
import glob, importlib.util, json, os, sys, sysconfig
def folder_of(name):
    spec = importlib.util.find_spec(name)
    return spec.submodule_search_locations[0] if spec and spec.origin else None
folders = [os.path.join(folder_of("ensurepip") or "/nowhere", "_bundled"), sysconfig.get_config_var("WHEEL_PKG_DIR") or "/nowhere"]
wheels = [wheel for folder in folders for wheel in sorted(glob.glob(os.path.join(folder, "pip-*.whl")))]
pip = os.path.dirname(folder_of("pip")) if folder_of("pip") else next(iter(wheels), None)
executable = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
version = "%d.%d" % sys.version_info[:2]
installation = os.path.realpath(sys.base_prefix)
print(json.dumps({"executable": executable, "version": version, "installation": installation, "prefix": sys.prefix, "pip": pip}))
`;

/**
 * A `pip download` that runs no package's code. Arguments: pip's location, a file for the report, then pip's own. pip would build
 * a source package just to learn its dependencies; this reads them from its files instead. That relies on pip's internals, but
 * safety does not: pip builds only in child processes, and this process can't start any.
 */
export const DOWNLOAD = String.raw`
import configparser, email, glob, json, os, sys, tempfile

def refuse_processes(event, args):
    if event in ("subprocess.Popen", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.system"):
        raise PermissionError("no program may start while packages are fetched")

sys.addaudithook(refuse_processes)
pip_place, report_file = sys.argv[1:3]
sys.path.append(pip_place)
from pip._internal.cli.main import main
from pip._internal.distributions.sdist import SourceDistribution
from pip._internal.exceptions import InstallationError
from pip._internal.operations.prepare import RequirementPreparer
try:
    import tomllib
except ImportError:
    from pip._vendor import tomli as tomllib

build_requirements = {}

def read(*parts):
    file = os.path.join(*parts)
    return open(file, encoding="utf-8", errors="replace").read() if os.path.isfile(file) else ""

def egg_requirements(source):
    files = glob.glob(glob.escape(source) + "/*.egg-info/requires.txt") + glob.glob(glob.escape(source) + "/*/*.egg-info/requires.txt")
    conditions = []
    for line in map(str.strip, read(files[0]).splitlines() if files else []):
        if line.startswith("["):
            extra, _, marker = line[1:-1].partition(":")
            conditions = (["(%s)" % marker] if marker else []) + (['extra == "%s"' % extra] if extra else [])
        elif line:
            yield line + ("; " + " and ".join(conditions) if conditions else "")

def read_metadata(self, *args, **options):
    source = self.req.unpacked_source_directory
    info = email.message_from_string(read(source, "PKG-INFO"))
    if not info["Name"] or not info["Version"]:
        raise InstallationError("%s has no PKG-INFO, so only its own code could tell what it is." % self.req.name)
    project = tomllib.loads(read(source, "pyproject.toml"))
    needs = info.get_all("Requires-Dist") or list(egg_requirements(source)) or project.get("project", {}).get("dependencies", [])
    extras = info.get_all("Provides-Extra") or []
    fields = [("Metadata-Version", "2.1")] + [(key, info[key]) for key in ("Name", "Version", "Requires-Python") if info[key]]
    fields += [("Requires-Dist", need) for need in needs] + [("Provides-Extra", extra) for extra in extras]
    folder = os.path.join(tempfile.mkdtemp(), "%s-%s.dist-info" % (info["Name"].replace("-", "_"), info["Version"]))
    os.mkdir(folder)
    with open(os.path.join(folder, "METADATA"), "w", encoding="utf-8") as file:
        file.writelines("%s: %s\n" % field for field in fields)
    self.req.metadata_directory = folder

    system = project.get("build-system", {})
    tools = list(system.get("requires", []))
    if system.get("build-backend", "setuptools").startswith("setuptools"):
        setup = configparser.ConfigParser(interpolation=None, strict=False)
        setup.read_string(read(source, "setup.cfg"))
        tools += ["setuptools", "wheel"] + setup.get("options", "setup_requires", fallback="").strip().splitlines()
    build_requirements[self.req.link.filename] = tools

prepare = RequirementPreparer.prepare_linked_requirement

def prepare_from_index(self, req, *args, **options):
    if req.req is None or req.req.url:
        raise InstallationError("%s is asked for by address, and only packages of the index are installed." % req.name)
    return prepare(self, req, *args, **options)

SourceDistribution.prepare_distribution_metadata = read_metadata
RequirementPreparer.prepare_linked_requirement = prepare_from_index
status = main(["download"] + sys.argv[3:])
with open(report_file, "w") as file:
    json.dump(build_requirements, file)
sys.exit(status)
`;

/**
 * Stands in for uv on a skill's PATH. The real `uv run` would build an environment of its own, which takes the network; this one
 * runs the command in the environment that is already there. It expects SKILL and PROJECTS to be set before it.
 */
export const UV_LAUNCHER = String.raw`
import os, shutil, sys

WITH_VALUE = """--with -w --with-editable --with-requirements --python -p --project --directory --extra --no-extra --group --no-group
--only-group --package --env-file --index --default-index --index-url -i --extra-index-url --find-links -f --cache-dir --config-file
--color --prerelease --resolution --exclude-newer --python-preference --link-mode --index-strategy""".split()

here = os.path.dirname(os.path.abspath(__file__))
real_uv = shutil.which("uv", path=os.pathsep.join(folder for folder in os.get_exec_path() if folder != here))
words, options = sys.argv[1:], {}

def take_options():
    while words and words[0].startswith("-") and words[0] != "-":
        name, equals, value = words.pop(0).partition("=")
        if name == "--":
            break
        options[name] = words.pop(0) if name in WITH_VALUE and not equals and words else value

def is_skills(file):
    return (os.path.realpath(file) + os.sep).startswith(SKILL + os.sep) or os.path.abspath(file).startswith("/skills/")

def in_another_project():
    folder = os.path.abspath(options.get("--project") or options.get("--directory") or ".")
    while folder != os.path.dirname(folder) and not os.path.isfile(os.path.join(folder, "pyproject.toml")):
        folder = os.path.dirname(folder)
    return folder != os.path.dirname(folder) and not is_skills(folder) and not any(map(is_skills, words[:2]))

take_options()
command = words.pop(0) if words else ""
take_options()
if real_uv and (command not in ("run", "sync") or in_another_project()):
    os.execv(real_uv, [real_uv] + sys.argv[1:])
if command == "sync":
    sys.exit(0)
if command != "run" or not words:
    sys.exit("error: only 'uv run COMMAND' and 'uv sync' work here, in the skill's own environment.")

os.chdir(options.get("--directory") or ".")
if "--env-file" in options:
    for line in open(options["--env-file"], encoding="utf-8-sig"):
        name, equals, value = line.strip().partition("=")
        if equals and not name.startswith("#"):
            os.environ.setdefault(name.split()[-1], value.strip().strip("\"'"))
if PROJECTS:
    os.environ["PYTHONPATH"] = os.pathsep.join(PROJECTS + os.environ.get("PYTHONPATH", "").split(os.pathsep)).rstrip(os.pathsep)
if "-m" in options or "--module" in options:
    words[:0] = [sys.executable, "-m"]
elif "-s" in options or "--script" in options or words[0] == "-" or words[0].endswith((".py", ".pyw")):
    words[:0] = [sys.executable]
try:
    os.execvp(words[0], words)
except OSError as error:
    sys.exit("error: %s can't be run: %s" % (words[0], error.strerror))
`;
