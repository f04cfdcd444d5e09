"""Projects with packages installed, laid out as pip and npm do."""

import json


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, "utf-8")
    return folder


def install_python(project, name, version, files, readme="", environment=".venv", library="lib/python3.12"):
    """Returns site-packages."""
    info = f"{name.replace('-', '_')}-{version}.dist-info"
    metadata = f"Name: {name}\nVersion: {version}\nDescription-Content-Type: text/markdown\n\n{readme}"
    record = "".join(f"{path},sha256=x,1\n" for path in files if "-stubs/" not in path)
    site = project / environment / library / "site-packages"
    return write(site, {**files, f"{info}/METADATA": metadata, f"{info}/RECORD": record})


def install_node(project, name, version, files, at=None, **manifest):
    """Returns the package's folder."""
    described = json.dumps({"name": name, "version": version, **manifest})
    return write(project / (at or f"node_modules/{name}"), {**files, "package.json": described})
